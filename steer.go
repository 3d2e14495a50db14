package pollkeeper

import (
	"context"
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Pause stops the polling of a wait or watch. Its deadline does not move, and a watch still delivers events and accepts pushes.
func (c *Client) Pause(ctx context.Context, id string) (spec.Status, error) {
	return c.steer(ctx, id, wire.PauseUpdate)
}

// Resume undoes [Client.Pause].
func (c *Client) Resume(ctx context.Context, id string) (spec.Status, error) {
	return c.steer(ctx, id, wire.ResumeUpdate)
}

// PollNow asks for one poll as soon as the server's pacing allows, even of a run that is paused.
func (c *Client) PollNow(ctx context.Context, id string) (spec.Status, error) {
	return c.steer(ctx, id, wire.PollNowUpdate)
}

// HandOff ends a wait or watch as handed_off; [Client.Result] then gives its receipt.
func (c *Client) HandOff(ctx context.Context, id string) (spec.Status, error) {
	return c.steer(ctx, id, wire.HandOffUpdate)
}

// Update replaces the spec of a wait or watch, which keeps its spend and checkpoint. Changing url or body,
// changing a watch's items, key or version, or removing a wait's state gives [ErrInvalid].
// [ApplyOptions.KeepPlace] changes a watch's url.
func (c *Client) Update(ctx context.Context, id string, s spec.Spec) (spec.Status, error) {
	return c.replace(ctx, id, wire.SpecUpdate, s)
}

// replace sends a whole spec in the update of that name.
func (c *Client) replace(ctx context.Context, id, name string, s spec.Spec) (spec.Status, error) {
	s, err := checked(s)
	if err != nil {
		return spec.Status{}, err
	}
	encoded, err := spec.Encode(s)
	if err != nil {
		return spec.Status{}, err
	}
	return c.revise(ctx, id, name, encoded)
}

// Patch changes only some fields of a run's spec, given as a JSON merge patch: {"poll": {"every": "5m"}}. Null puts a
// field back to its default. The patch may repeat the run's url, check or submit. The rules of [Client.Update] apply.
func (c *Client) Patch(ctx context.Context, id string, patch json.RawMessage) (spec.Status, error) {
	input, err := c.asMerge(ctx, id, patch)
	if err != nil {
		return spec.Status{}, err
	}
	return c.revise(ctx, id, wire.SpecUpdate, input)
}

// asMerge rewrites a patch that says what to poll, because a run would take such input for a whole spec and drop the other fields.
func (c *Client) asMerge(ctx context.Context, id string, patch json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(patch, &fields) != nil || !wire.ReplacesSpec(fields) {
		return patch, nil
	}
	found, err := c.describeSteered(ctx, id)
	if err != nil {
		return nil, err
	}
	if !found.memo.Running {
		return nil, mark(ErrEnded, "%q has ended", id)
	}
	present, err := awaitQuery[json.RawMessage](ctx, c, found, wire.SpecQuery)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"url", "check"} {
		switch given := textIn(patch, name); {
		case given == "" && fields[name] != nil:
			return nil, mark(ErrInvalid, "%s: must be the run's own, or left out", name)
		case given == textIn(present, name):
			delete(fields, name)
		}
	}
	if !wire.ReplacesSpec(fields) { // the run then does the merging, which keeps any concurrent change
		return json.Marshal(fields)
	}
	// The run refuses the result if it polls something else. A preset in the patch may yet make another url the same.
	return jsonpatch.MergePatch(present, patch)
}

// textIn returns a field of a spec or a patch, or "" if that is not text.
func textIn(object json.RawMessage, name string) (value string) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields)
	_ = json.Unmarshal(fields[name], &value)
	return value
}

func (c *Client) revise(ctx context.Context, id, name string, input json.RawMessage) (spec.Status, error) {
	if err := c.checkUpdateSize(ctx, id, "the update", input); err != nil {
		return spec.Status{}, err
	}
	return c.steer(ctx, id, name, input)
}

func (c *Client) describeSteered(ctx context.Context, id string) (execution, error) {
	found, err := c.describe(ctx, id)
	if err == nil && found.memo.Kind == spec.KindGroup {
		err = mark(ErrInvalid, "%q is a group, which can only be cancelled; steer a member, as %s", id, wire.MemberID(id, "NAME"))
	}
	return found, err
}

func (c *Client) steer(ctx context.Context, id, name string, args ...any) (spec.Status, error) {
	if _, err := c.describeSteered(ctx, id); err != nil {
		return spec.Status{}, err
	}
	status, err := update[spec.Status](ctx, c, id, name, args...)
	if err != nil {
		return status, err
	}
	return execution{}.withProgress(status), nil
}
