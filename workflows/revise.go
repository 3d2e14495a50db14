package workflows

import (
	"cmp"
	"encoding/json"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// revisable is a run's spec, which the update message can replace.
type revisable[S polled[S]] struct {
	written *S
	// prepare reports why the run cannot take a spec, and may strip what a running one has no use for.
	prepare func(*S) error
	// adopt puts the spec that written points to into effect.
	adopt func(workflow.Context)
}

func (r revisable[S]) serve(ctx workflow.Context, l *loop) error {
	return cmp.Or(
		r.serveUpdate(ctx, l, wire.SpecUpdate, "Replace the spec; input without a url, check or submit.url changes only the fields it names"),
		workflow.SetQueryHandlerWithOptions(ctx, wire.SpecQuery, func() (json.RawMessage, error) { return spec.Encode(*r.written) },
			workflow.QueryHandlerOptions{Description: "The spec as it now stands"}),
	)
}

func (r revisable[S]) serveUpdate(ctx workflow.Context, l *loop, name, description string) error {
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
		*r.written, l.state.Fingerprint = revised.Spec, revised.Fingerprint
		l.whenIdle(ctx, func(ctx workflow.Context) {
			r.adopt(ctx)
			l.state.Meter.Reschedule(l.poller.Endpoint())
			l.shifts.quietPages = 0 // some rules, such as once, apply only to a poll that the workflow steps
		})
		return l.statusAfterChange(ctx), nil
	}
	return message[json.RawMessage, spec.Status]{name, description, check, handle}.serve(ctx, l)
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
	if !wire.ReplacesSpec(fields) {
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
	if err := r.prepare(&revised.Spec); err != nil {
		return revised, err
	}
	if hasState(*r.written) && !hasState(revised.Spec) {
		return revised, errors.New("state: without it the wait would be a health check, which any 200 satisfies; " +
			"keep it, or cancel the wait and start a new one (input with a url, check or submit.url replaces the whole spec)")
	}
	return revised, nil
}

func hasState(s spec.Spec) bool {
	wait, ok := s.(spec.Wait)
	return ok && wait.State != ""
}
