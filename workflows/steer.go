package workflows

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/meter"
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
	handedOff := meter.End(spec.HandedOff, spec.ReasonRequested, "handed off on request")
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

// revisable is a run's spec, which the update message can replace.
type revisable[S polled[S]] struct {
	written *S
	// prepare reports why the run cannot take a spec, and may strip what a running one has no use for.
	prepare func(*S) error
	// adopt puts *written into effect.
	adopt func(workflow.Context)
}

func (r revisable[S]) serve(ctx workflow.Context, p *poller) error {
	id := workflow.GetInfo(ctx).WorkflowExecution.ID
	check := func(input json.RawMessage) error {
		if _, err := r.revise(id, input); err != nil {
			return invalid(err)
		}
		return nil
	}
	handle := func(ctx workflow.Context, input json.RawMessage) (spec.Status, error) {
		revised := record(ctx, func() revision[S] {
			revised, err := r.revise(id, input)
			if err != nil { // another update came between the check and now
				revised.Fault = err.Error()
			}
			return revised
		})
		if revised.Fault != "" {
			return spec.Status{}, invalid(errors.New(revised.Fault))
		}
		*r.written, p.state.Fingerprint = revised.Spec, revised.Fingerprint
		p.whenIdle(ctx, func(ctx workflow.Context) {
			r.adopt(ctx)
			p.state.Meter.Reschedule(p.endpoint)
			p.quiet = false // some rules, such as once, apply only to a poll that the workflow steps
		})
		return p.settled(ctx), nil
	}
	return cmp.Or(
		message[json.RawMessage, spec.Status]{wire.SpecUpdate, "Replace the spec; input without a url changes only the fields it names", check, handle}.serve(ctx, p),
		workflow.SetQueryHandlerWithOptions(ctx, wire.SpecQuery, func() (json.RawMessage, error) { return spec.Encode(*r.written) },
			workflow.QueryHandlerOptions{Description: "The spec as it now stands"}),
	)
}

type revision[S spec.Spec] struct {
	Spec        S      `json:"spec"`
	Fingerprint string `json:"fingerprint"`
	Fault       string `json:"fault,omitempty"`
}

// revise reads a whole spec, or a JSON merge patch on the present one.
func (r revisable[S]) revise(id string, input json.RawMessage) (revised revision[S], err error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(input, &fields) != nil || fields == nil {
		return revised, errors.New("an update takes a spec, or some of its fields, as a JSON object")
	}
	if fields["url"] == nil {
		present, _ := spec.Encode(*r.written) // a valid spec always encodes
		if input, err = jsonpatch.MergePatch(present, input); err != nil {
			return revised, err
		}
	}
	if revised.Spec, err = parse[S](input); err != nil {
		return revised, err
	}
	if named := revised.Spec.Metadata().ID; named != "" && named != id && named != (*r.written).Metadata().ID {
		return revised, errors.New("id: a running workflow cannot change its ID")
	}
	revised.Fingerprint = wire.Fingerprint(revised.Spec)
	revised.Spec, _ = revised.Spec.WithPreset() // the spec is valid
	return revised, r.prepare(&revised.Spec)
}
