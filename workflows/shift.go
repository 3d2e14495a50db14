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

// allowance returns what to lend a shift, if one should take the next polls.
func (p *poller) allowance(ctx workflow.Context, due time.Time) (meter.Allowance, bool) {
	if !p.quiet || now(ctx).Before(p.declinedUntil) {
		return meter.Allowance{}, false
	}
	allowance, worthwhile := p.state.Meter.Lend(p.endpoint, now(ctx))
	return allowance, worthwhile && due.Before(allowance.Until)
}

// shift lends the run's state to an activity that polls while nothing happens, and takes it back.
func (p *poller) shift(ctx workflow.Context, allowance meter.Allowance) {
	input := wire.ShiftInput{Lent: wire.Lent{Meter: p.state.Meter}, Allowance: allowance, Now: now(ctx)}
	p.subject.lend(&input)
	running, recall := workflow.WithCancel(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:                fmt.Sprintf("up to %d quiet polls", allowance.Polls),
		StartToCloseTimeout:    allowance.Until.Sub(now(ctx)) + p.endpoint.Poll.Timeout.Std() + attemptOverhead,
		ScheduleToCloseTimeout: p.backstop(ctx),
		HeartbeatTimeout:       wire.HeartbeatTimeout,
		WaitForCancellation:    true,
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
	}))
	defer recall()
	future := workflow.ExecuteActivity(running, wire.ShiftActivity, input)

	needed := p.needed(ctx)
	awaitUntil(ctx, time.Time{}, "", func() bool { return future.IsReady() || needed() || p.hold() != "" })
	if !future.IsReady() {
		recall()
	}

	var result wire.ShiftResult
	switch err := future.Get(ctx, &result); {
	case temporal.IsCanceledError(err): // before any worker took it: a shift that has begun returns its tally
	case err != nil:
		p.state.Meter.ChargeLostShift(p.endpoint, allowance, now(ctx))
		p.quiet = false
		cause := fmt.Sprintf("the worker did not report back, so all %d polls lent to it are charged: %s", allowance.Polls, causeOf(err))
		workflow.GetLogger(ctx).Warn("shift lost", "cause", cause)
		p.noteFailures(spec.FailedAttempt{At: now(ctx), Attempt: 1, Cause: cause, Delay: p.endpoint.Poll.Every})
	case result.Declined:
		p.declinedUntil = now(ctx).Add(declinedFor)
	default:
		p.quiet = result.Meter.Polls > p.state.Meter.Polls // one that did nothing is not followed by another
		p.state.Meter = result.Meter
		p.subject.reclaim(ctx, result)
		if result.Reply != nil {
			p.record(ctx, *result.Reply)
		}
	}
}
