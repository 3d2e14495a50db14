package connect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/update/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// steerTimeout is longer than a run may delay its answer while it waits for a request in flight.
	steerTimeout = 2 * CallTimeout
	// declinedFor holds the next request back until this process has exited.
	declinedFor = 3 * time.Second
)

// Change is a change to a run, in the shape of the client's methods such as Pause.
type Change func(*pollkeeper.Client, context.Context, string) (spec.Status, error)

// Steer makes a change to a run and returns the status that follows.
func (s *Session) Steer(ctx context.Context, id string, change Change) (spec.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, steerTimeout)
	defer cancel()
	runs := s.Client
	if s.OwnsEngine {
		runs = pollkeeper.NewClient(decliningClient{s.temporal, s}, pollkeeper.ClientOptions{TaskQueue: s.Target.TaskQueue})
	}
	status, err := change(runs, ctx, id)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf(`no worker answered for %s, so the change may not have been made; check with "status" (%w)`, id, err)
	}
	return status, err
}

// decliningClient steers in a state directory where no process polls. A run makes a change only after its pending Poll
// or Walk activity has returned, and no worker is there to run it. So this client completes that activity as "not sent".
type decliningClient struct {
	client.Client
	session *Session
}

// UpdateWorkflow declines the pending poll if the run has accepted the update but cannot complete it yet.
func (c decliningClient) UpdateWorkflow(ctx context.Context, options client.UpdateWorkflowOptions) (client.WorkflowUpdateHandle, error) {
	options.WaitForStage = client.WorkflowUpdateStageAccepted
	handle, err := c.Client.UpdateWorkflow(ctx, options)
	if err != nil {
		return nil, err
	}
	execution := &common.WorkflowExecution{WorkflowId: handle.WorkflowID(), RunId: handle.RunID()}
	// With no wait policy, this returns the update's stage at once.
	state, err := c.WorkflowService().PollWorkflowExecutionUpdate(ctx, &workflowservice.PollWorkflowExecutionUpdateRequest{
		Namespace: client.DefaultNamespace, UpdateRef: &update.UpdateRef{WorkflowExecution: execution, UpdateId: handle.UpdateID()},
	})
	if err != nil || state.GetOutcome() != nil {
		return handle, err
	}
	described, err := c.DescribeWorkflowExecution(ctx, execution.WorkflowId, execution.RunId)
	for _, pending := range described.GetPendingActivities() {
		if name := pending.GetActivityType().GetName(); name == wire.PollActivity || name == wire.WalkActivity {
			c.session.declinePoll(execution, pending)
		}
	}
	return handle, err
}

// declinePoll spends nothing itself, but has the run charged for the tries that an earlier process began.
// A Walk has one try, and its result is the Reply that a PollResult embeds.
func (s *Session) declinePoll(execution *common.WorkflowExecution, poll *workflow.PendingActivityInfo) {
	begun := poll.Attempt
	if poll.State == enums.PENDING_ACTIVITY_STATE_SCHEDULED {
		begun--
	}
	if begun == poll.MaximumAttempts {
		return // No try is left, so Temporal fails the activity when its heartbeat times out.
	}
	result := wire.PollResult{EarlierTries: wire.EarlierTries{Lost: int(begun)}, Reply: run.Reply{Attempt: meter.Attempt{
		Result: meter.Deferred, Unsent: true, Hold: declinedFor, Cause: "no process was running in the state directory",
	}}}
	open, cancel := context.WithCancel(context.Background())
	// A retry is declined only once it is due, because its delay may be a pause that the API asked for.
	timer := time.AfterFunc(time.Until(poll.NextAttemptScheduleTime.AsTime()), func() {
		err := s.temporal.CompleteActivityByID(open, client.DefaultNamespace, execution.WorkflowId, execution.RunId, poll.ActivityId, result, nil)
		if _, gone := errors.AsType[*serviceerror.NotFound](err); err != nil && !gone && open.Err() == nil {
			s.progress.Notef("warning: the change to %s still waits for a poll that could not be put off: %v", execution.WorkflowId, err)
		}
	})
	s.cleanups = append(s.cleanups, cancel, func() { timer.Stop() })
}
