package pollkeeper

import (
	"context"
	"encoding/json"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// pushBytes of items go in one update, so that they fit beside what the inbox holds.
	pushBytes = 64 << 10
	// maxPushedItemBytes leaves room in Temporal's payload for JSON's escapes.
	maxPushedItemBytes = 1 << 20
)

// Push adds items to a watch, as a webhook's handler would. They go through the same key, version,
// select and dedup as polled ones, also while the watch is paused.
//
// When Push returns nil the items are durable. While the inbox is full it tries again until ctx ends.
// After an error, push the same items again: those that were taken count as duplicates.
func (c *Client) Push(ctx context.Context, id string, items ...json.RawMessage) (total spec.Pushed, err error) {
	for i, item := range items {
		if len(item) > maxPushedItemBytes {
			return total, mark(ErrInvalid, "item %d is over the limit of %d KiB for a push; send less of it", i+1, maxPushedItemBytes>>10)
		}
		if !json.Valid(item) {
			return total, mark(ErrInvalid, "item %d is not JSON", i+1)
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
		pushed, err := update[spec.Pushed](ctx, c, id, wire.PushUpdate, items[:count])
		if err != nil {
			return total, err
		}
		total = spec.Pushed{Events: total.Events + pushed.Events, Duplicates: total.Duplicates + pushed.Duplicates}
		items = items[count:]
	}
	return total, nil
}
