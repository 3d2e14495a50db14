package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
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

// subject is the part of the polling loop that waits and watches do differently.
type subject interface {
	// task returns the request to make now.
	task(now time.Time) wire.Task
	// step records how that request went.
	step(ctx workflow.Context, reply wire.Reply) meter.Entry
	// lend adds its spec and state to a shift's input, and reclaim takes the state back.
	lend(*wire.ShiftInput)
	reclaim(workflow.Context, wire.ShiftResult)
	// hold says why no request may be made for now, or "".
	hold() string
	status(now time.Time) spec.Status
}

// poller is the loop that waits and watches share: sleep until a request is due, make it, record it.
type poller struct {
	kind     spec.Kind
	meta     *spec.Meta     // with defaults
	endpoint *spec.Endpoint // with defaults
	state    *pollState
	subject  subject
	board    board
	release  release

	updates  int                      // handled in this run
	steered  int                      // how often steering has asked the loop to look again
	busy     bool                     // a request is in flight
	idled    int                      // how many requests have returned
	deferred []func(workflow.Context) // changes that wait for the request in flight

	quiet         bool // the last poll changed nothing, so a shift may take the next
	declinedUntil time.Time
}

// drive polls until the run has an ending, or until it is time to continue as new.
func (p *poller) drive(ctx workflow.Context) {
	for p.state.Ending == nil {
		due, ending := p.state.Meter.Next(p.kind, p.endpoint, now(ctx))
		allowance, lend := p.allowance(ctx, due)
		switch {
		case ctx.Err() != nil:
			p.end(cancelled())
		case ending != nil:
			p.end(ending)
		case p.shouldContinue(ctx):
			return
		case p.hold() != "":
			p.sleep(ctx, time.Time{}, "deadline", func() bool { return p.hold() == "" })
		case lend:
			p.show(ctx)
			p.request(ctx, func(ctx workflow.Context) { p.shift(ctx, allowance) })
		case due.After(now(ctx)):
			p.sleep(ctx, due, "next poll", func() bool { return false })
		default:
			p.show(ctx)
			p.request(ctx, p.poll)
		}
	}
}

// hold says why no request may be made until something changes, or "".
func (p *poller) hold() string {
	if p.state.Paused && !p.state.Excused {
		return "paused"
	}
	return p.subject.hold()
}

// held says what keeps the next request back beyond its interval, or "".
func (p *poller) held(now time.Time) string { return cmp.Or(p.hold(), p.state.Meter.Held(now)) }

// sleep blocks until the time, the deadline, or anything else that drive must look at.
func (p *poller) sleep(ctx workflow.Context, until time.Time, summary string, done func() bool) {
	p.show(ctx)
	needed := p.needed(ctx)
	awaitUntil(ctx, times.Earliest(until, p.state.Meter.Deadline(p.endpoint)), summary, func() bool { return done() || needed() })
}

// needed returns a test of whether something has happened, from now on, that drive must look at.
func (p *poller) needed(ctx workflow.Context) func() bool {
	steered := p.steered
	return func() bool { return p.steered > steered || p.state.Ending != nil || p.shouldContinue(ctx) }
}

// end keeps the first ending.
func (p *poller) end(ending *outcome.Ending) {
	if p.state.Ending == nil {
		p.state.Ending = ending
	}
}

func cancelled() *outcome.Ending {
	return outcome.End(spec.Cancelled, spec.ReasonRequested, "cancelled")
}

// poll makes one request under Temporal's retry policy.
func (p *poller) poll(ctx workflow.Context) {
	spend := &p.state.Meter
	input := wire.PollInput{Task: p.subject.task(now(ctx)), Now: now(ctx), Meter: *spend, Tries: spend.Grant(p.endpoint)}
	limit := p.endpoint.Poll.Timeout.Std() + attemptOverhead
	if task := input.Wait; task != nil && task.Request.Result && task.Spec.ResultSink != "" {
		limit = max(limit, p.backstop(ctx)) // poll.timeout bounds only a stall of a streamed body
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:                "GET " + text.Unmarked(text.Clip(weburl.Display(p.endpoint.URL), 120)),
		StartToCloseTimeout:    limit,
		HeartbeatTimeout:       wire.HeartbeatTimeout,
		WaitForCancellation:    true,
		ScheduleToCloseTimeout: p.backstop(ctx),
		// The activity sets each delay itself, with jitter. These intervals apply after a lost attempt.
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: int32(input.Tries), InitialInterval: time.Second, MaximumInterval: 4 * time.Second},
	})
	var result wire.PollResult
	if err := workflow.ExecuteActivity(ctx, wire.PollActivity, input).Get(ctx, &result); err != nil {
		lost := spend.Lose(p.endpoint, input.Tries, "the worker did not report back: "+causeOf(err))
		if !temporal.IsCanceledError(err) {
			workflow.GetLogger(ctx).Warn("attempt lost", "cause", lost.Cause)
			p.record(ctx, wire.Reply{Attempt: lost})
		}
		return
	}
	spend.Retried(p.endpoint, result.Failures, result.Lost)
	p.noteFailures(result.Failures...)
	p.record(ctx, result.Reply)
}

// backstop ends an activity that no worker takes, soon after the deadline. One that runs stops itself there.
func (p *poller) backstop(ctx workflow.Context) time.Duration {
	if p.endpoint.Budget.Time == 0 {
		return 0
	}
	return p.state.Meter.Deadline(p.endpoint).Sub(now(ctx)) + 2*wire.HeartbeatTimeout
}

func (p *poller) record(ctx workflow.Context, reply wire.Reply) {
	entry := p.subject.step(ctx, reply)
	if entry.Failure != nil {
		p.noteFailures(*entry.Failure)
	}
	p.state.Excused = p.state.Excused && (p.state.Meter.InPoll || reply.Result == meter.Deferred)
	p.quiet = entry.Quiet
	p.end(entry.Ending)
}

func (p *poller) noteFailures(failures ...spec.FailedAttempt) {
	p.state.Failures = keepLast(append(p.state.Failures, failures...), maxFailuresKept)
}
