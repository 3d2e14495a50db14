package pollkeeper

import (
	"context"
	"encoding/json"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Pause stops the polling of a wait or watch. Its deadline runs on, and a watch still delivers and takes pushes.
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

// Update replaces the spec of a wait or watch, which keeps its spend and checkpoint. A change of url,
// or of a watch's items, key or version, is [ErrInvalid].
func (c *Client) Update(ctx context.Context, id string, s spec.Spec) (spec.Status, error) {
	s, err := checked(s)
	if err != nil {
		return spec.Status{}, err
	}
	encoded, err := spec.Encode(s)
	if err != nil {
		return spec.Status{}, err
	}
	return c.Patch(ctx, id, encoded)
}

// Patch is [Client.Update] for only some fields, as a JSON merge patch: {"poll": {"every": "5m"}}.
// Null puts a field back to its default.
func (c *Client) Patch(ctx context.Context, id string, patch json.RawMessage) (spec.Status, error) {
	return c.steer(ctx, id, wire.SpecUpdate, patch)
}

func (c *Client) steer(ctx context.Context, id, name string, args ...any) (spec.Status, error) {
	found, err := c.describe(ctx, id)
	if err != nil {
		return spec.Status{}, err
	}
	if found.memo.Kind == spec.KindGroup {
		return spec.Status{}, mark(ErrInvalid, "%q is a group, which can only be cancelled; steer a member, as %s", id, wire.MemberID(id, "NAME"))
	}
	status, err := update[spec.Status](ctx, c, id, name, args...)
	if err != nil {
		return status, err
	}
	return execution{}.freshen(status), nil
}
