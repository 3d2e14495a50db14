package pollkeeper

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// pushBytes is the most item data in one update. That much fits beside what the inbox holds, and in one payload however it is escaped.
	pushBytes          = 64 << 10
	maxPushedItemBytes = 1 << 20
)

// Push adds items to a watch, as a webhook's handler would. They go through the same key, version,
// select and dedup as polled ones, also while the watch is paused.
//
// An item over 1 MiB, or too large for a Temporal payload once it is encoded, is [ErrInvalid], and none is pushed.
//
// When Push returns nil the items are durable. While the inbox is full it tries again until ctx ends.
// After an error, push the same items again: those that were taken count as duplicates.
func (c *Client) Push(ctx context.Context, id string, items ...json.RawMessage) (total spec.Pushed, err error) {
	for i, item := range items {
		if err := c.checkItem(ctx, id, i+1, item); err != nil {
			return total, err
		}
	}
	if _, err := c.describeWatch(ctx, id); err != nil {
		return total, err
	}
	for len(items) > 0 {
		count, size := 1, len(items[0])
		for ; count < len(items) && size+len(items[count]) <= pushBytes; count++ {
			size += len(items[count])
		}
		pushed, err := c.pushBatch(ctx, id, items[:count])
		if err != nil {
			return total, err
		}
		total = spec.Pushed{Events: total.Events + pushed.Events, Duplicates: total.Duplicates + pushed.Duplicates}
		items = items[count:]
	}
	return total, nil
}

// pushBatch sends one update, and lets only one large item travel to a watch at a time. A worker's reply to the server repeats all
// the updates that it was given together, and Temporal terminates the workflow if that reply is over 4 MiB.
func (c *Client) pushBatch(ctx context.Context, id string, items []json.RawMessage) (spec.Pushed, error) {
	if len(items[0]) > pushBytes {
		shared, _ := c.pushLocks.LoadOrStore(id, make(chan struct{}, 1))
		lock := shared.(chan struct{})
		select {
		case lock <- struct{}{}:
			defer func() { <-lock }()
		case <-ctx.Done():
			return spec.Pushed{}, ctx.Err()
		}
	}
	return update[spec.Pushed](ctx, c, id, wire.PushUpdate, items)
}

func (c *Client) checkItem(ctx context.Context, id string, number int, item json.RawMessage) error {
	switch {
	case len(item) > maxPushedItemBytes:
		return mark(ErrInvalid, "item %d is over the limit of %d KiB for a push; send less of it", number, maxPushedItemBytes>>10)
	case !json.Valid(item):
		return mark(ErrInvalid, "item %d is not JSON", number)
	case len(item) <= pushBytes:
		return nil
	}
	return c.checkUpdateSize(ctx, id, fmt.Sprint("item ", number), []json.RawMessage{item})
}
