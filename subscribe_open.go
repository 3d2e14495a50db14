package pollkeeper

import (
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// maxStarts is more than two because the SDK refuses the ID of this run's own child until it hears of its end, which can lag.
const maxStarts = 5

// open starts the watch and returns its future, or else goes on with the watch of an earlier run and returns nil.
func (s *Subscription) open(ctx workflow.Context, watch spec.Watch) (child workflow.Future, err error) {
	reader := wire.OriginalRunID(ctx)
	found, err := loadSettledBookmark(ctx, s.id, reader)
	if err != nil {
		return nil, err
	}
	// Each subscription has a signal of its own, so that it gets nothing that was meant for an earlier one.
	unique, fingerprint := reader+"/"+wire.Hash(s.id), wire.Fingerprint(watch)
	isNew := found.Reader == "" || found.Cancelling && found.Fingerprint != fingerprint
	switch {
	case found.Reader == reader:
		return nil, mark(ErrConflict, "this workflow already subscribes to %q; give each watch an id of its own", s.id)
	case isNew:
		found.Fingerprint = fingerprint
	case found.Fingerprint != fingerprint:
		workflow.GetLogger(ctx).Warn("the watch keeps the spec that it was started with; update it, or cancel it and subscribe again", "watch", s.id)
	}
	found.Reader, found.Cancelling, s.bookmark = reader, false, found
	found.save(ctx) // before anything blocks, so that a second subscriber is refused
	if isNew {
		if child, unique, err = s.start(ctx, watch); err != nil {
			s.release()
			return nil, err
		}
	}
	s.request.Signal = "pollkeeper.events/" + unique
	return child, nil
}

// start starts the watch, and returns its future and run ID. It first ends one that this workflow has
// cancelled, or that an earlier workflow with the same ID has left behind.
func (s *Subscription) start(ctx workflow.Context, watch spec.Watch) (workflow.Future, string, error) {
	for try := 1; ; try++ {
		child, run, err := s.execute(ctx, watch)
		if !temporal.IsWorkflowExecutionAlreadyStartedError(err) {
			return child, run, err
		}
		if try == maxStarts || inTestEnvironment(ctx) {
			return nil, "", translate(s.id, wire.Conflict(s.id))
		}
		leave := s.request
		leave.After, leave.Cancel = s.bookmark.After, true
		_ = s.send(ctx, leave).Get(ctx, nil)
		if err := translate(s.id, s.watchEnd(ctx).Get(ctx, nil)); errors.Is(err, ErrConflict) { // any other error is the old watch's
			return nil, "", err
		}
	}
}

func (s *Subscription) execute(ctx workflow.Context, watch spec.Watch) (workflow.Future, string, error) {
	options := childOptions(ctx, watch)
	options.WorkflowID = s.id
	if !inTestEnvironment(ctx) { // which has no next run, and would wait for an abandoned child
		options.ParentClosePolicy = enums.PARENT_CLOSE_POLICY_ABANDON
		options.WorkflowRunTimeout = 0 // by default it is this run's, which the watch outlasts
	}
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), wire.WatchWorkflow, watch, wire.WatchOptions{Subscriber: s.request.Host})
	var run workflow.Execution
	err := child.GetChildWorkflowExecution().Get(ctx, &run)
	return child, run.RunID, err
}

// watchEnd gives the receipt of a watch that another run started, as Temporal tells only that run of its end.
func (s *Subscription) watchEnd(ctx workflow.Context) workflow.Future {
	options := wire.UntilEnded("the end of the watch")
	options.TaskQueue = workflow.GetChildWorkflowOptions(ctx).TaskQueue
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), wire.WatchEndActivity, s.id)
}

// inTestEnvironment does not go by the history's length, as [wire.HasServer] does, because a host's test may set that.
func inTestEnvironment(ctx workflow.Context) bool { return workflow.GetInfo(ctx).OriginalRunID == "" }
