package store

import (
	"context"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// One read gives about this much at most, but always a whole batch.
const (
	readBatches  = 500
	readRawBytes = 4 << 20
)

// Events returns the first batches that have the events a request asks for. They are whole, whatever its Offset.
func (w *Watch) Events(ctx context.Context, request wire.EventsRequest) (page wire.EventsPage, err error) {
	err = w.read(ctx, func(r *row) (err error) {
		page = wire.EventsPage{After: r.Acked, Counts: r.counts()}
		if request.Kept {
			if page.After, err = r.expired(); err != nil {
				return err
			}
		}
		if page.After = max(page.After, request.After); !request.Kept {
			page.After, page.Skips = r.Skips.Past(page.After)
		}
		page.Batches, err = r.batches(page.After, request.Since)
		return err
	})
	return page, err
}

// batches returns the first batches that have events after a number, and that may have one seen since a time.
func (r *row) batches(after int64, since time.Time) ([]inbox.Batch, error) {
	type head struct {
		inbox.Batch
		last, size int64
	}
	const wanted = ` FROM pollkeeper_events WHERE watch = $1 AND last > $2 AND stored_at >= $3 ORDER BY last LIMIT $4`
	heads, err := database.All(r.tx, func(h *head) []any { return []any{&h.last, &h.First, &h.Epoch, &h.SeenAt, &h.Raw, &h.size} },
		`SELECT last, first, epoch, seen_at, raw, length(records)`+wanted, r.id, after, since.UnixMilli(), readBatches)
	if err != nil || len(heads) == 0 {
		return nil, err
	}
	var batches []inbox.Batch
	var raw, size int64
	for i, h := range heads {
		if raw, size = raw+int64(h.Raw), size+h.size; i > 0 && (raw > readRawBytes || size > wire.EventsPageBytes) {
			break
		}
		h.Count = int(h.last - h.First + 1)
		batches = append(batches, h.Batch)
	}
	records, err := database.All(r.tx, func(data *[]byte) []any { return []any{data} }, `SELECT records`+wanted, r.id, after, since.UnixMilli(), len(batches))
	for i := range records {
		batches[i].Records = records[i]
	}
	return batches, err
}

// expired returns the number of the last event that was delivered longer ago than the watch retains them.
func (r *row) expired() (last int64, err error) {
	err = r.tx.Row(`SELECT coalesce(max(last), 0) FROM pollkeeper_deliveries WHERE watch = $1 AND delivered_at <= $2`, r.id, r.retainedSince()).Scan(&last)
	return max(last, r.Reclaimed), err
}

func (r *row) retainedSince() int64 { return time.Now().UnixMilli() - r.retainMS }
