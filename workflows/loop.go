package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// owner is the wait or watch workflow that a loop polls for.
type owner interface {
	// poll has an activity make the next request, and records its reply.
	poll(ctx workflow.Context)
	// lost hears that a shift, or an activity of several requests, will never report what it did.
	lost()
	// step has the poller step a reply, and does what the workflow must around that, such as logging.
	step(ctx workflow.Context, reply run.Reply) run.Result
	// hold says why no request may be made for now, or "".
	hold() string
	status(now time.Time) spec.Status
	// failing returns what has failed and has not worked since.
	failing() []problem
}

// loop is the polling that waits and watches share: sleep until a request is due, make it, and record the reply.
type loop struct {
	poller  run.Poller
	meta    *spec.Meta // with defaults
	state   *pollState
	owner   owner
	display display
	release release
	shifts  shifts

	heldFrom time.Time // when the owner's present hold starts to keep a request back, or zero

	mustContinue bool                     // a change of spec takes effect only in a new run
	updates      int                      // how many updates this run has handled
	wakeups      int                      // how often an update has woken the loop
	inFlight     bool                     // a Poll or Shift activity is running
	completed    int                      // how many of those activities have returned
	deferred     []func(workflow.Context) // changes that wait for the request in flight
}

// drive polls until the run has an ending, or until it is time to continue as new.
func (l *loop) drive(ctx workflow.Context) {
	for l.state.Ending == nil {
		l.release.reached(ctx) // before any request, so that no older worker reads its reply
		due, ending := l.state.Meter.Next(l.poller.Kind(), l.poller.Endpoint(), now(ctx))
		allowance, useShift := l.allowance(ctx, due)
		switch {
		case ctx.Err() != nil:
			l.end(outcome.Cancelled())
		case ending != nil:
			l.end(ending)
		case l.shouldContinue(ctx):
			return
		case l.hold() != "":
			l.awaitRelease(ctx, due)
		case useShift && l.mustReserve(ctx):
			l.show(ctx)
			l.reserve(ctx, due)
		case useShift:
			l.show(ctx)
			l.request(ctx, func(ctx workflow.Context) { l.shift(ctx, allowance) })
		case due.After(now(ctx)):
			l.sleep(ctx, due, "next poll", func() bool { return false })
		default:
			l.show(ctx)
			l.request(ctx, l.owner.poll)
		}
	}
}

// hold says why no request may be made until something changes, or "".
func (l *loop) hold() string {
	if l.paused() {
		return "paused"
	}
	return l.owner.hold()
}

// heldBy says what keeps the next request back beyond its interval, or "".
func (l *loop) heldBy(now time.Time) string { return cmp.Or(l.hold(), l.state.Meter.Held(now)) }

// sleep blocks until the time, the deadline, or anything else that drive must react to.
func (l *loop) sleep(ctx workflow.Context, until time.Time, summary string, done func() bool) {
	l.show(ctx)
	interrupted := l.interruption(ctx)
	awaitUntil(ctx, times.Earliest(until, l.state.Meter.Deadline(l.poller.Endpoint())), summary, func() bool { return done() || interrupted() })
}

// interruption returns a function that reports whether anything that drive must react to has happened since this call.
func (l *loop) interruption(ctx workflow.Context) func() bool {
	wakeups := l.wakeups
	return func() bool { return l.wakeups > wakeups || l.state.Ending != nil || l.shouldContinue(ctx) }
}

// end gives the run an ending, unless it has one that wins over it.
func (l *loop) end(ending *outcome.Ending) {
	l.state.Ending = outcome.Choose(l.poller.Kind(), l.state.Ending, ending)
}
