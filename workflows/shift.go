package workflows

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// After a worker has no room for a shift, timers serve for this long.
	declinedFor = time.Minute
	// reserveTimeout bounds how long asking for a place can delay a poll.
	reserveTimeout = 30 * time.Second
	// recallTimeout is how long a run waits to hear of a shift that it has recalled, from its worker or from that worker's roster.
	recallTimeout = 3 * time.Minute
)

var errNotRecalled = errors.New("it did not answer a recall")

// shifts is what a loop needs to know to start a shift. None of it is carried over to the next run.
type shifts struct {
	quietPages    int         // the requests of the last poll if that was quiet, or else 0
	place         *wire.Place // where the next shift may run
	declinedUntil time.Time   // no shift is tried before this
	started       int
	running       bool
	followed      bool // the run's parent wants to hear of progress
}

// allowance returns the allowance for a shift, if one should take the next polls.
func (l *loop) allowance(ctx workflow.Context, due time.Time) (allowance meter.Allowance, worthwhile bool) {
	switch e, pages := l.poller.Endpoint(), l.shifts.quietPages; {
	case pages == 0, now(ctx).Before(l.shifts.declinedUntil):
	case !wire.HasServer(ctx): // nothing could keep a roster
	case l.release.current:
		allowance, worthwhile = l.state.Meter.ShiftAllowance(e, pages, times.Latest(due, now(ctx)), l.poller.LongestShift())
	default:
		allowance, worthwhile = l.state.Meter.ShiftAllowanceAsRelease1(e, pages, now(ctx))
	}
	return allowance, worthwhile && due.Before(allowance.Until)
}

// mustReserve reports whether the run lacks the place on a roster that a shift needs.
func (l *loop) mustReserve(ctx workflow.Context) bool {
	return l.release.current && (l.shifts.place == nil || !now(ctx).Before(l.shifts.place.Until))
}

// reserve asks any worker for a place. A shift that began before its run was on a roster could be lost with nobody to say so.
func (l *loop) reserve(ctx workflow.Context, due time.Time) {
	giveUpAt := times.Earliest(now(ctx).Add(reserveTimeout), l.state.Meter.Deadline(l.poller.Endpoint()))
	asking, cancel := workflow.WithCancel(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:                "a place for quiet polls",
		StartToCloseTimeout:    wire.HeartbeatTimeout,
		ScheduleToCloseTimeout: max(giveUpAt.Sub(now(ctx)), time.Second),
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 3, InitialInterval: 100 * time.Millisecond},
	}))
	defer cancel()
	future := workflow.ExecuteActivity(asking, wire.ReserveActivity, wire.ReserveInput{Due: due})
	if !l.awaitActivity(ctx, future, time.Time{}) {
		return
	}
	var result wire.ReserveResult
	switch err := future.Get(ctx, &result); {
	case result.Soon:
		l.shifts.quietPages = 0 // ask again after the next poll
	case err != nil, result.Place == nil || !now(ctx).Before(result.Place.Until):
		l.shifts.declinedUntil = now(ctx).Add(declinedFor)
	default:
		l.shifts.place = result.Place
	}
}

// awaitActivity blocks until an activity has ended, and reports true, or until it is overdue or drive has something to react to.
func (l *loop) awaitActivity(ctx workflow.Context, future workflow.Future, overdue time.Time) bool {
	interrupted := l.interruption(ctx)
	awaitUntil(ctx, overdue, "the quiet polls are overdue", func() bool { return future.IsReady() || interrupted() || l.hold() != "" })
	return future.IsReady()
}

// shift hands the run's state to a worker that polls while nothing happens, and takes it back.
func (l *loop) shift(ctx workflow.Context, allowance meter.Allowance) {
	l.shifts.running = true
	l.showDetails(ctx)
	result, err := l.runShift(ctx, allowance)
	l.shifts.running, l.shifts.place = false, result.Place
	timeout, timedOut := errors.AsType[*temporal.TimeoutError](err)
	switch {
	case temporal.IsCanceledError(err): // before any worker took it: a shift that has begun returns what it spent
	case timedOut && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START: // its worker had gone
		l.shifts.quietPages = 0
	case err != nil:
		l.chargeLostShift(ctx, allowance, allowance.Until, causeOf(err))
		l.shifts.quietPages = 0
	case result.Failure != "":
		l.chargeLostShift(ctx, allowance, result.LostAt, result.Failure)
		l.shifts.quietPages = 0
	case !result.LostAt.IsZero():
		l.chargeLostShift(ctx, allowance, result.LostAt, "its heartbeat stopped")
	case result.Declined:
		l.shifts.declinedUntil = now(ctx).Add(declinedFor)
	default:
		if result.Meter.Polls == l.state.Meter.Polls && (result.Place != nil || !l.release.current) {
			l.shifts.quietPages = 0 // one that did nothing is not followed by another, unless its worker is stopping
		}
		l.state.Meter = result.Meter
		l.poller.Restore(result.State)
		if result.Reply != nil {
			l.record(ctx, *result.Reply)
		}
	}
}

// runShift runs the Shift activity to its end, and recalls it as soon as the workflow has something to do.
func (l *loop) runShift(ctx workflow.Context, allowance meter.Allowance) (result wire.ShiftResult, err error) {
	options := workflow.ActivityOptions{
		Summary:             fmt.Sprintf("up to %d quiet polls", allowance.Polls),
		StartToCloseTimeout: forever, // a timeout would overtake the roster after a long outage, and cost the whole allowance
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
	}
	place := l.shifts.place // nil only in a replay of release 1, whose shifts ran on the shared queue
	var overdue time.Time
	if place != nil {
		overdue = allowance.Until.Add(l.poller.Endpoint().Poll.Timeout.Std() + attemptOverhead)
		l.shifts.started++
		options.TaskQueue, options.ActivityID, options.ScheduleToStartTimeout = place.Queue, place.ShiftName(l.shifts.started), wire.ShiftStartTimeout
	}
	running, cancel := workflow.WithCancel(workflow.WithActivityOptions(ctx, options))
	defer cancel()
	future := workflow.ExecuteActivity(running, wire.ShiftActivity, wire.ShiftInput{Snapshot: l.poller.Snapshot(), Meter: l.state.Meter, Allowance: allowance, Followed: l.shifts.followed})
	if !l.awaitActivity(ctx, future, overdue) {
		if cancel(); place != nil && !recall(ctx, options, future) {
			return result, errNotRecalled
		}
	}
	err = future.Get(ctx, &result)
	return result, err
}

// recall tells a shift's worker to end it, and reports whether it has ended. A cancel alone would not reach an activity that does not heartbeat.
func recall(ctx workflow.Context, shift workflow.ActivityOptions, ended workflow.Future) bool {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: "end the quiet polls", TaskQueue: shift.TaskQueue, StartToCloseTimeout: wire.HeartbeatTimeout, ScheduleToCloseTimeout: recallTimeout,
	}), wire.RecallActivity, shift.ActivityID)
	for range 3 { // an outage of any length uses up only one timer, and leaves the roster time to answer
		awaitUntil(ctx, now(ctx).Add(recallTimeout/3), "the end of the quiet polls", ended.IsReady)
	}
	return ended.IsReady()
}

// chargeLostShift charges what a shift could have spent before its worker had to stop, and says so in the run's failures.
func (l *loop) chargeLostShift(ctx workflow.Context, allowance meter.Allowance, stopped time.Time, why string) {
	l.owner.lost()
	polls := l.state.Meter.ChargeLostShift(l.poller.Endpoint(), allowance, stopped, now(ctx))
	if polls == 0 {
		return
	}
	cause := fmt.Sprintf("the worker did not report back, so the %d polls that it may have made are charged: %s", polls, why)
	workflow.GetLogger(ctx).Warn("shift lost", "cause", cause)
	l.noteFailures(spec.FailedAttempt{At: now(ctx), Attempt: 1, Cause: cause, Delay: l.poller.Endpoint().Poll.Every})
}
