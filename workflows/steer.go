package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// settleTimeout is how long steering waits for a request in flight before it answers all the same.
// It covers a cancel that has to ride on a heartbeat.
const settleTimeout = 12 * time.Second

// serveSteering takes the updates that need no input. Each answers with the run's status.
func (l *loop) serveSteering(ctx workflow.Context) error {
	steer := func(name, description string, change func(workflow.Context)) error {
		return message[struct{}, spec.Status]{name, description, nil, func(ctx workflow.Context, _ struct{}) (spec.Status, error) {
			change(ctx)
			return l.settled(ctx), nil
		}}.serve(ctx, l)
	}
	return cmp.Or(
		steer(wire.PauseUpdate, "Stop polling. The deadline runs on", func(workflow.Context) { l.state.Paused, l.state.PollOnce = true, false }),
		steer(wire.ResumeUpdate, "Poll again after a pause", func(workflow.Context) { l.state.Paused = false }),
		steer(wire.PollNowUpdate, "Poll once now, even if paused, as soon as the server's pacing allows", l.pollNow),
		steer(wire.HandOffUpdate, "End as handed_off, with a receipt", l.handOff),
	)
}

func (l *loop) pollNow(ctx workflow.Context) {
	l.whenIdle(ctx, func(workflow.Context) {
		l.state.Meter.Hurry()
		l.state.PollOnce, l.quiet = true, false
	})
}

func (l *loop) handOff(ctx workflow.Context) {
	handedOff := outcome.End(spec.HandedOff, spec.ReasonRequested, "handed off on request")
	if l.state.Ending != nil {
		l.end(handedOff)
	}
	l.whenIdle(ctx, func(workflow.Context) {
		if l.state.Ending == nil { // a reply that was on its way may have ended the run
			l.end(handedOff)
		}
	})
}

// whenIdle makes a change once no request is in flight, so that a reply is judged by the rules it was asked under.
func (l *loop) whenIdle(ctx workflow.Context, change func(workflow.Context)) {
	if l.busy {
		l.deferred = append(l.deferred, change)
	} else {
		change(ctx)
	}
}

// request runs something that makes requests, and then the changes that waited for it.
func (l *loop) request(ctx workflow.Context, run func(workflow.Context)) {
	l.release.reached(ctx) // before the request, so that no older worker reads its reply
	l.busy = true
	run(ctx)
	l.busy = false
	l.idled++
	for _, change := range l.deferred {
		change(ctx)
	}
	l.deferred = nil
}

// settled has the loop look again, and returns the status once that has taken effect.
func (l *loop) settled(ctx workflow.Context) spec.Status {
	l.steered++
	if idled := l.idled; l.busy {
		awaitUntil(ctx, now(ctx).Add(settleTimeout), "the request in flight", func() bool { return l.idled > idled })
	}
	l.show(ctx)
	return identified(ctx, l.owner.status(now(ctx)))
}
