package pollkeeper

import (
	"context"
	"iter"
	"math"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Inbox returns a watch's pending events, oldest first. If the watch has ended, they are read from its checkpoint.
// For a watch with a store it always needs a worker, and returns only the oldest few megabytes; [Client.Pending] gives them all.
func (c *Client) Inbox(ctx context.Context, id string) ([]spec.Event, error) {
	found, err := c.describeWatch(ctx, id)
	if err != nil {
		return nil, err
	}
	page, err := c.eventsOf(ctx, found, wire.EventsRequest{})
	if err != nil {
		return nil, err
	}
	var pending []spec.Event
	for events, err := range page.Events(id) {
		if err != nil {
			return nil, err
		}
		pending = append(pending, events...)
	}
	return pending, nil
}

// Pending yields the events that are pending now, oldest first and a batch at a time. It stops after an error.
func (c *Client) Pending(ctx context.Context, id string) iter.Seq2[[]spec.Event, error] {
	return func(yield func([]spec.Event, error) bool) {
		if found, err := c.describeWatch(ctx, id); err != nil {
			yield(nil, err)
		} else {
			c.batches(ctx, found, wire.EventsRequest{})(yield)
		}
	}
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

// Skip drops one of a running watch's pending events, and reports whether it was still pending. Doing so twice is harmless.
// An event that is being sent, or that a reader has already fetched, may still arrive. An unknown event gives [ErrInvalid], and a watch that has ended [ErrEnded].
func (c *Client) Skip(ctx context.Context, id, event string) (dropped bool, err error) {
	if _, err := c.describeWatch(ctx, id); err != nil {
		return false, err
	}
	return update[bool](ctx, c, id, wire.SkipUpdate, event)
}

func (c *Client) describeWatch(ctx context.Context, id string) (execution, error) {
	found, err := c.describe(ctx, id)
	if err == nil && found.memo.Kind != spec.KindWatch {
		err = mark(ErrInvalid, "%q is a %s, and only a watch has events", id, found.memo.Kind)
	}
	return found, err
}

// batches yields all the events that a request asks for, but none that come after its first page was read.
func (c *Client) batches(ctx context.Context, found execution, request wire.EventsRequest) iter.Seq2[[]spec.Event, error] {
	return func(yield func([]spec.Event, error) bool) {
		for last := int64(math.MaxInt64); request.After < last; {
			page, err := c.eventsOf(ctx, found, request)
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(page.Batches) == 0 {
				return
			}
			for events, err := range page.Events(found.memo.ID) {
				if !yield(events, err) || err != nil {
					return
				}
			}
			request.After, last = page.Inbox().Numbered, min(last, page.Counts.Numbered)
		}
	}
}

// eventsOf returns a page of a watch's events. Without a store, that has all that are pending.
func (c *Client) eventsOf(ctx context.Context, found execution, request wire.EventsRequest) (wire.EventsPage, error) {
	if found.memo.Store {
		return c.queryEvents(ctx, found.memo.ID, request)
	}
	box, err := c.inboxOf(ctx, found)
	return wire.EventsPage{Batches: box.Batches, After: max(box.Acked, request.After), Skips: box.Skips}, err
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
