package pollkeeper

import (
	"context"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Inbox returns a watch's pending events, oldest first. If the watch has ended, they are read from its checkpoint.
func (c *Client) Inbox(ctx context.Context, id string) ([]spec.Event, error) {
	found, err := c.describeWatch(ctx, id)
	if err != nil {
		return nil, err
	}
	box, err := c.inboxOf(ctx, found)
	if err != nil {
		return nil, err
	}
	var pending []spec.Event
	for events, err := range box.Events(id, 0) {
		if err != nil {
			return nil, err
		}
		pending = append(pending, events...)
	}
	return pending, nil
}

// Ack acknowledges a watch's events up to the one with that ID. Doing so twice is harmless.
// A watch that has ended gives [ErrEnded], and its next run offers the events again.
func (c *Client) Ack(ctx context.Context, id, event string) error {
	if _, err := c.describeWatch(ctx, id); err != nil {
		return err
	}
	_, err := update[int](ctx, c, id, wire.AckUpdate, event)
	return err
}

func (c *Client) describeWatch(ctx context.Context, id string) (execution, error) {
	found, err := c.describe(ctx, id)
	if err == nil && found.memo.Kind != spec.KindWatch {
		err = mark(ErrInvalid, "%q is a %s, and only a watch has events", id, found.memo.Kind)
	}
	return found, err
}

func (c *Client) inboxOf(ctx context.Context, found execution) (inbox.Inbox, error) {
	if found.memo.Running {
		return query[inbox.Inbox](ctx, c, found.memo.ID, wire.PackedInboxQuery)
	}
	checkpoint, err := c.checkpointOf(ctx, found)
	if err != nil {
		return inbox.Inbox{}, err
	}
	return feed.InboxOf(checkpoint)
}

// checkpointOf returns the checkpoint of a watch that has ended. A terminated watch has no receipt, so a worker is queried instead.
func (c *Client) checkpointOf(ctx context.Context, found execution) (string, error) {
	receipt, err := c.receiptOf(ctx, found)
	if err == nil {
		return receipt.Checkpoint, nil
	}
	if checkpoint, unanswered := query[string](ctx, c, found.memo.ID, wire.CheckpointQuery); unanswered == nil {
		return checkpoint, nil
	}
	return "", err
}
