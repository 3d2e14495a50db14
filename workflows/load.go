package workflows

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/format/workflowid"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// polled is a spec that a poller runs.
type polled[S any] interface {
	spec.Spec
	WithPreset() (S, error)
}

// load returns a run's spec. A spec from a user is validated. One that an earlier run carried over is
// not, so that a stricter release never ends a running workflow.
func load[S polled[S]](ctx workflow.Context, input json.RawMessage, state *pollState) (S, error) {
	var loaded S
	if state.Version > stateVersion {
		// A panic fails only the workflow task, which a newer worker can then take.
		panic(fmt.Sprintf("this workflow's state has version %d, and this worker reads up to %d; upgrade the worker", state.Version, stateVersion))
	}
	if state.Version > 0 {
		state.Version = stateVersion
		return loaded, json.Unmarshal(input, &loaded)
	}
	loaded, err := parse[S](input)
	if err != nil {
		return loaded, invalid(err)
	}
	seed := fnv.New64a()
	seed.Write([]byte(workflow.GetInfo(ctx).OriginalRunID))
	state.Version, state.Fingerprint = stateVersion, wire.Fingerprint(loaded)
	// The clock starts with the first workflow task, so the wait for a first worker spends no budget.
	state.Meter = meter.Meter{Seed: seed.Sum64(), StartedAt: times.Earliest(state.Meter.StartedAt, now(ctx))}
	if expanded, _ := loaded.WithPreset(); wire.Fingerprint(expanded) != state.Fingerprint { // the spec is valid
		loaded = record(ctx, func() S { return expanded })
	}
	return loaded, nil
}

func parse[S spec.Spec](input json.RawMessage) (S, error) {
	var none S
	parsed, err := spec.ParseAs(none.Kind(), input)
	if err != nil {
		return none, err
	}
	return parsed.(S), nil
}

// loadGroup returns a group's spec. Its members' IDs come from the workflow's, which need not be the spec's.
// Release 1 did not check their length, so a group that it began goes on.
func loadGroup(ctx workflow.Context, input json.RawMessage) (spec.Group, error) {
	written, err := parse[spec.Group](input)
	if err == nil {
		err = workflowid.CheckMembers(workflow.GetInfo(ctx).WorkflowExecution.ID, written.Names())
	}
	if !errors.Is(err, workflowid.ErrTooLong) || new(release).reached(ctx) {
		return written, err
	}
	unnamed, err := jsonpatch.MergePatch(input, []byte(`{"id": null}`))
	if err != nil {
		return written, err
	}
	return parse[spec.Group](unnamed)
}
