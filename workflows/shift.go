package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// After a worker declines a shift, timers serve for this long.
const declinedFor = time.Minute

// allowance returns the allowance for a shift, if one should take the next polls.
func (l *loop) allowance(ctx workflow.Context, due time.Time) (meter.Allowance, bool) {
	if !l.quiet || now(ctx).Before(l.declinedUntil) {
		return meter.Allowance{}, false
	}
	allowance, worthwhile := l.state.Meter.ShiftAllowance(l.poller.Endpoint(), now(ctx))
	return allowance, worthwhile && due.Before(allowance.Until)
}

// shift lends the run's state to an activity that polls while nothing happens, and takes it back.
func (l *loop) shift(ctx workflow.Context, allowance meter.Allowance) {
	input := wire.ShiftInput{Snapshot: l.poller.Snapshot(), Meter: l.state.Meter, Allowance: allowance, Now: now(ctx)}
	running, recall := workflow.WithCancel(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:                fmt.Sprintf("up to %d quiet polls", allowance.Polls),
		StartToCloseTimeout:    allowance.Until.Sub(now(ctx)) + l.poller.Endpoint().Poll.Timeout.Std() + attemptOverhead,
		ScheduleToCloseTimeout: l.backstop(ctx),
		HeartbeatTimeout:       wire.HeartbeatTimeout,
		WaitForCancellation:    true,
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
	}))
	defer recall()
	future := workflow.ExecuteActivity(running, wire.ShiftActivity, input)

	interrupted := l.interruption(ctx)
	awaitUntil(ctx, time.Time{}, "", func() bool { return future.IsReady() || interrupted() || l.hold() != "" })
	if !future.IsReady() {
		recall()
	}

	var result wire.ShiftResult
	switch err := future.Get(ctx, &result); {
	case temporal.IsCanceledError(err): // before any worker took it: a shift that has begun returns its tally
	case err != nil:
		l.state.Meter.ChargeLostShift(l.poller.Endpoint(), allowance, now(ctx))
		l.quiet = false
		cause := fmt.Sprintf("the worker did not report back, so all %d polls lent to it are charged: %s", allowance.Polls, causeOf(err))
		workflow.GetLogger(ctx).Warn("shift lost", "cause", cause)
		l.noteFailures(spec.FailedAttempt{At: now(ctx), Attempt: 1, Cause: cause, Delay: l.poller.Endpoint().Poll.Every})
	case result.Declined:
		l.declinedUntil = now(ctx).Add(declinedFor)
	default:
		l.quiet = result.Meter.Polls > l.state.Meter.Polls // one that did nothing is not followed by another
		l.state.Meter = result.Meter
		l.poller.Restore(result.State)
		if result.Reply != nil {
			l.record(ctx, *result.Reply)
		}
	}
}
