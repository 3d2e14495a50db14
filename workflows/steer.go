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
func (p *poller) serveSteering(ctx workflow.Context) error {
	steer := func(name, description string, change func(workflow.Context)) error {
		return message[struct{}, spec.Status]{name, description, nil, func(ctx workflow.Context, _ struct{}) (spec.Status, error) {
			change(ctx)
			return p.settled(ctx), nil
		}}.serve(ctx, p)
	}
	return cmp.Or(
		steer(wire.PauseUpdate, "Stop polling. The deadline runs on", func(workflow.Context) { p.state.Paused, p.state.Excused = true, false }),
		steer(wire.ResumeUpdate, "Poll again after a pause", func(workflow.Context) { p.state.Paused = false }),
		steer(wire.PollNowUpdate, "Poll once now, even if paused, as soon as the server's pacing allows", p.pollNow),
		steer(wire.HandOffUpdate, "End as handed_off, with a receipt", p.handOff),
	)
}

func (p *poller) pollNow(ctx workflow.Context) {
	p.whenIdle(ctx, func(workflow.Context) {
		p.state.Meter.Hurry()
		p.state.Excused, p.quiet = true, false
	})
}

func (p *poller) handOff(ctx workflow.Context) {
	handedOff := outcome.End(spec.HandedOff, spec.ReasonRequested, "handed off on request")
	if p.state.Ending != nil && p.kind == spec.KindWatch { // it is only waiting for its consumer
		p.state.Ending = handedOff
	}
	p.whenIdle(ctx, func(workflow.Context) { p.end(handedOff) })
}

// whenIdle makes a change once no request is in flight, so that a reply is judged by the rules it was asked under.
func (p *poller) whenIdle(ctx workflow.Context, change func(workflow.Context)) {
	if p.busy {
		p.deferred = append(p.deferred, change)
	} else {
		change(ctx)
	}
}

// request runs something that makes requests, and then the changes that waited for it.
func (p *poller) request(ctx workflow.Context, run func(workflow.Context)) {
	p.release.reached(ctx) // before the request, so that no older worker reads its reply
	p.busy = true
	run(ctx)
	p.busy = false
	p.idled++
	for _, change := range p.deferred {
		change(ctx)
	}
	p.deferred = nil
}

// settled has the loop look again, and returns the status once that has taken effect.
func (p *poller) settled(ctx workflow.Context) spec.Status {
	p.steered++
	if idled := p.idled; p.busy {
		awaitUntil(ctx, now(ctx).Add(settleTimeout), "the request in flight", func() bool { return p.idled > idled })
	}
	p.show(ctx)
	return identified(ctx, p.subject.status(now(ctx)))
}
