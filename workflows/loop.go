package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	maxFailuresKept = 20
	// An attempt may run this much past poll.timeout: for its credential, its turn and its expressions.
	attemptOverhead = 2 * time.Minute
)

// owner is the wait or watch that a loop polls for, with what only a workflow has of it.
type owner interface {
	// step has the poller step a reply, and does what the workflow must around that, such as logging.
	step(ctx workflow.Context, reply run.Reply) run.Result
	// hold says why no request may be made for now, or "".
	hold() string
	status(now time.Time) spec.Status
}

// loop is the loop that waits and watches share: sleep until a request is due, make it, record it.
type loop struct {
	poller  run.Poller
	meta    *spec.Meta // with defaults
	state   *pollState
	owner   owner
	display display
	release release

	updates  int                      // handled in this run
	steered  int                      // how often steering has asked the loop to look again
	busy     bool                     // a request is in flight
	idled    int                      // how many requests have returned
	deferred []func(workflow.Context) // changes that wait for the request in flight

	quiet         bool // the last poll changed nothing, so a shift may take the next
	declinedUntil time.Time
}

// drive polls until the run has an ending, or until it is time to continue as new.
func (l *loop) drive(ctx workflow.Context) {
	for l.state.Ending == nil {
		due, ending := l.state.Meter.Next(l.poller.Kind(), l.poller.Endpoint(), now(ctx))
		allowance, lend := l.allowance(ctx, due)
		switch {
		case ctx.Err() != nil:
			l.end(outcome.Cancelled())
		case ending != nil:
			l.end(ending)
		case l.shouldContinue(ctx):
			return
		case l.hold() != "":
			l.sleep(ctx, time.Time{}, "deadline", func() bool { return l.hold() == "" })
		case lend:
			l.show(ctx)
			l.request(ctx, func(ctx workflow.Context) { l.shift(ctx, allowance) })
		case due.After(now(ctx)):
			l.sleep(ctx, due, "next poll", func() bool { return false })
		default:
			l.show(ctx)
			l.request(ctx, l.poll)
		}
	}
}

// hold says why no request may be made until something changes, or "".
func (l *loop) hold() string {
	if l.state.Paused && !l.state.PollOnce {
		return "paused"
	}
	return l.owner.hold()
}

// held says what keeps the next request back beyond its interval, or "".
func (l *loop) held(now time.Time) string { return cmp.Or(l.hold(), l.state.Meter.Held(now)) }

// sleep blocks until the time, the deadline, or anything else that drive must look at.
func (l *loop) sleep(ctx workflow.Context, until time.Time, summary string, done func() bool) {
	l.show(ctx)
	needed := l.needed(ctx)
	awaitUntil(ctx, times.Earliest(until, l.state.Meter.Deadline(l.poller.Endpoint())), summary, func() bool { return done() || needed() })
}

// needed returns a test of whether something has happened, from now on, that drive must look at.
func (l *loop) needed(ctx workflow.Context) func() bool {
	steered := l.steered
	return func() bool { return l.steered > steered || l.state.Ending != nil || l.shouldContinue(ctx) }
}

// end gives the run an ending, unless it has one that wins over it.
func (l *loop) end(ending *outcome.Ending) {
	l.state.Ending = outcome.Choose(l.poller.Kind(), l.state.Ending, ending)
}

// poll makes one request under Temporal's retry policy.
func (l *loop) poll(ctx workflow.Context) {
	spend := &l.state.Meter
	l.poller.Next(spend, now(ctx))
	input := wire.PollInput{Task: l.poller.Task(), Now: now(ctx), Meter: *spend, Tries: spend.Grant(l.poller.Endpoint())}
	limit := l.poller.Endpoint().Poll.Timeout.Std() + attemptOverhead
	if _, streamed := l.poller.Sink(); streamed {
		limit = max(limit, l.backstop(ctx)) // poll.timeout bounds only a stall of a streamed body
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:                "GET " + text.Unmarked(text.Clip(weburl.Display(l.poller.Endpoint().URL), 120)),
		StartToCloseTimeout:    limit,
		HeartbeatTimeout:       wire.HeartbeatTimeout,
		WaitForCancellation:    true,
		ScheduleToCloseTimeout: l.backstop(ctx),
		// The activity sets each delay itself, with jitter. These intervals apply after a lost attempt.
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: int32(input.Tries), InitialInterval: time.Second, MaximumInterval: 4 * time.Second},
	})
	var result wire.PollResult
	if err := workflow.ExecuteActivity(ctx, wire.PollActivity, input).Get(ctx, &result); err != nil {
		lost := spend.Lose(l.poller.Endpoint(), input.Tries, "the worker did not report back: "+causeOf(err))
		if !temporal.IsCanceledError(err) {
			workflow.GetLogger(ctx).Warn("attempt lost", "cause", lost.Cause)
			l.record(ctx, run.Reply{Attempt: lost})
		}
		return
	}
	spend.Retried(l.poller.Endpoint(), result.Failures, result.Lost)
	l.noteFailures(result.Failures...)
	l.record(ctx, result.Reply)
}

// backstop ends an activity that no worker takes, soon after the deadline. One that runs stops itself there.
func (l *loop) backstop(ctx workflow.Context) time.Duration {
	if l.poller.Endpoint().Budget.Time == 0 {
		return 0
	}
	return l.state.Meter.Deadline(l.poller.Endpoint()).Sub(now(ctx)) + 2*wire.HeartbeatTimeout
}

func (l *loop) record(ctx workflow.Context, reply run.Reply) {
	reply.Release1 = !l.release.current
	entry := l.owner.step(ctx, reply)
	if entry.Failure != nil {
		l.noteFailures(*entry.Failure)
	}
	l.state.PollOnce = l.state.PollOnce && (l.state.Meter.InPoll || reply.Result == meter.Deferred)
	l.quiet = entry.Quiet
	l.end(entry.Ending)
}

func (l *loop) noteFailures(failures ...spec.FailedAttempt) {
	l.state.Failures = keepLast(append(l.state.Failures, failures...), maxFailuresKept)
}
