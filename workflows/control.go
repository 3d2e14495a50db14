package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// inFlightTimeout is how long an update waits for a request in flight before it answers anyway.
// It is long enough for a cancel to reach an activity, which happens only at a heartbeat.
const inFlightTimeout = 12 * time.Second

// serveControls registers the updates that need no input. Each answers with the run's status.
func (l *loop) serveControls(ctx workflow.Context) error {
	control := func(name, description string, change func(workflow.Context)) error {
		return message[struct{}, spec.Status]{name, description, nil, func(ctx workflow.Context, _ struct{}) (spec.Status, error) {
			change(ctx)
			return l.statusAfterChange(ctx), nil
		}}.serve(ctx, l)
	}
	return cmp.Or(
		control(wire.PauseUpdate, "Stop polling. The deadline runs on", func(workflow.Context) { l.state.Paused, l.state.PollOnce = true, false }),
		control(wire.ResumeUpdate, "Poll again after a pause", func(workflow.Context) { l.state.Paused = false }),
		control(wire.PollNowUpdate, "Poll once now, even if paused, as soon as the server's pacing allows", l.pollNow),
		control(wire.HandOffUpdate, "End as handed_off, with a receipt", l.handOff),
	)
}

func (l *loop) pollNow(ctx workflow.Context) {
	l.whenIdle(ctx, func(ctx workflow.Context) {
		l.state.Meter.CountHeld(now(ctx))
		l.state.Meter.Hurry()
		l.state.PollOnce, l.shifts.quietPages = true, 0
	})
}

func (l *loop) handOff(ctx workflow.Context) {
	handedOff := outcome.End(spec.HandedOff, spec.ReasonRequested, "handed off on request")
	if l.state.Ending != nil {
		l.end(handedOff)
	}
	l.whenIdle(ctx, func(workflow.Context) {
		if l.state.Ending == nil { // the reply that was in flight may have ended the run
			l.end(handedOff)
		}
	})
}

// whenIdle makes a change once no request is in flight, so that a reply is judged by the rules it was asked under.
func (l *loop) whenIdle(ctx workflow.Context, change func(workflow.Context)) {
	if l.inFlight {
		l.deferred = append(l.deferred, change)
	} else {
		change(ctx)
	}
}

// request runs a poll or a shift, and then makes the changes that were deferred while it ran.
func (l *loop) request(ctx workflow.Context, run func(workflow.Context)) {
	l.inFlight = true
	l.showDetails(ctx)
	run(ctx)
	l.inFlight = false
	l.completed++
	for _, change := range l.deferred {
		change(ctx)
	}
	l.deferred = nil
}

// statusAfterChange wakes the loop to act on a change, and returns the status once the change has taken effect.
func (l *loop) statusAfterChange(ctx workflow.Context) spec.Status {
	l.wakeups++
	if completed := l.completed; l.inFlight {
		awaitUntil(ctx, now(ctx).Add(inFlightTimeout), "the request in flight", func() bool { return l.completed > completed })
	}
	l.show(ctx)
	return identified(ctx, l.owner.status(now(ctx)))
}
