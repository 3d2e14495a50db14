package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	maxFailuresKept = 20
	// An attempt may run this much past poll.timeout: to get its credential, wait for a permit and run its expressions.
	attemptOverhead = 2 * time.Minute
)

// poll makes the next request, and records its reply.
func (l *loop) poll(ctx workflow.Context) {
	if reply, replied := l.ask(ctx); replied {
		l.record(ctx, reply)
	}
}

// ask makes one request under Temporal's retry policy, and charges all but its last try. A cancel may leave it with no reply.
func (l *loop) ask(ctx workflow.Context) (reply run.Reply, replied bool) {
	spend := &l.state.Meter
	l.poller.Next(spend, now(ctx))
	input := wire.PollInput{Task: l.poller.Task(), Now: now(ctx), Meter: *spend, Tries: spend.TriesAllowed(l.poller.Endpoint())}
	limit := l.poller.Endpoint().Poll.Timeout.Std() + attemptOverhead
	if _, streamed := l.poller.Sink(); streamed {
		limit = max(limit, l.backstop(ctx)) // poll.timeout bounds only a stall of a streamed body
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:                l.requestSummary(),
		StartToCloseTimeout:    limit,
		HeartbeatTimeout:       wire.HeartbeatTimeout,
		WaitForCancellation:    true,
		ScheduleToCloseTimeout: l.backstop(ctx),
		// The activity sets each delay itself, with jitter. These intervals apply after a lost attempt.
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: int32(input.Tries), InitialInterval: time.Second, MaximumInterval: 4 * time.Second},
	})
	var result wire.PollResult
	if err := workflow.ExecuteActivity(ctx, wire.PollActivity, input).Get(ctx, &result); err != nil {
		lost := spend.ChargeLostActivity(l.poller.Endpoint(), input.Tries, "the worker did not report back: "+causeOf(err))
		if temporal.IsCanceledError(err) {
			return reply, false
		}
		workflow.GetLogger(ctx).Warn("attempt lost", "cause", lost.Cause)
		return run.Reply{Attempt: lost}, true
	}
	spend.ChargeEarlierTries(l.poller.Endpoint(), result.Failures, result.Lost)
	l.noteFailures(result.Failures...)
	return result.Reply, true
}

// pollSeveral runs an activity that makes up to so many requests, and tries none of them again. It may take
// longer than one request by the overhead. All are charged if it is lost.
func (l *loop) pollSeveral(ctx workflow.Context, activity, summary string, input any, requests int, overhead time.Duration) (reply run.Reply) {
	e := l.poller.Endpoint()
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:                summary,
		StartToCloseTimeout:    e.Poll.Timeout.Std() + overhead,
		HeartbeatTimeout:       wire.HeartbeatTimeout,
		WaitForCancellation:    true,
		ScheduleToCloseTimeout: l.backstop(ctx),
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	if err := workflow.ExecuteActivity(ctx, activity, input).Get(ctx, &reply); err != nil {
		if temporal.IsCanceledError(err) { // before any worker took it: one that has begun returns what it spent
			return reply
		}
		l.owner.lost()
		l.state.Meter.ChargeEarlierTries(e, nil, requests)
		reply.Attempt = meter.Attempt{Result: meter.Failed, Unsent: true, Cause: "the worker did not report back: " + causeOf(err)}
		workflow.GetLogger(ctx).Warn("attempt lost", "cause", reply.Cause)
	}
	l.record(ctx, reply)
	return reply
}

// requestSummary names a request in the Web UI.
func (l *loop) requestSummary() string {
	e := l.poller.Endpoint()
	summary := text.Summary(weburl.Display(e.Address()))
	if weburl.IsCheck(e.Address()) {
		return summary
	}
	return string(e.Method) + " " + summary
}

// backstop returns a timeout that ends an activity soon after the deadline, in case no worker takes it.
// An activity that is running stops at the deadline by itself.
func (l *loop) backstop(ctx workflow.Context) time.Duration {
	if l.poller.Endpoint().Budget.Time == 0 {
		return 0
	}
	return l.state.Meter.Deadline(l.poller.Endpoint()).Sub(now(ctx)) + 2*wire.HeartbeatTimeout
}

// record steps the run with a reply, and keeps the failure or ending that comes of it.
func (l *loop) record(ctx workflow.Context, reply run.Reply) run.Result {
	reply.Release1 = !l.release.current
	entry := l.owner.step(ctx, reply)
	if entry.Failure != nil {
		l.noteFailures(*entry.Failure)
	}
	l.state.PollOnce = l.state.PollOnce && (l.state.Meter.InPoll || reply.Result == meter.Deferred)
	if l.shifts.quietPages, l.shifts.place = 0, nil; entry.Quiet {
		l.shifts.quietPages = entry.Pages
	}
	l.end(entry.Ending)
	return entry
}

func (l *loop) noteFailures(failures ...spec.FailedAttempt) {
	l.state.Failures = keepLast(append(l.state.Failures, failures...), maxFailuresKept)
}
