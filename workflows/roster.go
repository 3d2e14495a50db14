package workflows

import (
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/shift"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	// forever stands in for no timeout, which Temporal does not allow.
	forever = 10 * 365 * 24 * time.Hour
	// A frozen worker's long poll for tasks stays open for up to a minute, and can take a shift that then never begins.
	longPollTime = 70 * time.Second
	// runsAtOnce is how many runs one activity tells that their shifts are lost.
	runsAtOnce = 100
)

// runRoster lasts as long as one worker heartbeats for its shifts. It then ends the shifts that the worker has not.
func runRoster(ctx workflow.Context, in wire.RosterInput) error {
	id := workflow.GetInfo(ctx).WorkflowExecution.ID
	workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: wire.CountsID(id), TaskQueue: in.Queue, StaticSummary: "answers for the counts of one worker's shifts",
	}), wire.CountsWorkflow, id)

	var last wire.RosterHeartbeat
	err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:              in.Queue,
		ScheduleToStartTimeout: wire.ShiftStartTimeout,
		StartToCloseTimeout:    forever,
		HeartbeatTimeout:       wire.LeaseTime,
		WaitForCancellation:    true,
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
	}), wire.HeartbeatActivity).Get(ctx, &last)

	ctx, _ = workflow.NewDisconnectedContext(ctx)
	timeout, timedOut := errors.AsType[*temporal.TimeoutError](err)
	switch {
	case err == nil: // the worker has stopped, and says which shifts it did not wait for
		return endLostShifts(ctx, id, last, last.At)
	case !timedOut:
		return err
	case !timeout.HasLastHeartbeatDetails(): // no run was ever listed
		return nil
	}
	if last, err = shift.LastHeartbeat(timeout); err != nil {
		return err
	}
	lostAt := last.At.Add(wire.LeaseTime)
	if now(ctx).Before(last.At.Add(longPollTime)) {
		if err := endLostShifts(ctx, id, last, lostAt); err != nil {
			return err
		}
		awaitUntil(ctx, last.At.Add(longPollTime), "shifts that were on their way", func() bool { return false })
	}
	return endLostShifts(ctx, id, last, lostAt)
}

// endLostShifts uses local activities, so that it neither waits behind the runs that it wakes nor needs a worker that polls.
func endLostShifts(ctx workflow.Context, roster string, last wire.RosterHeartbeat, lostAt time.Time) error {
	ids, err := last.IDs()
	if err != nil {
		return err
	}
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: time.Minute, ScheduleToCloseTimeout: time.Hour, RetryPolicy: &temporal.RetryPolicy{MaximumInterval: 5 * time.Second},
	})
	for runs := range slices.Chunk(ids, runsAtOnce) {
		err = errors.Join(err, workflow.ExecuteLocalActivity(ctx, shift.EndLost, roster, runs, lostAt).Get(ctx, nil))
	}
	return err
}
