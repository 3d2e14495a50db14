package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Ack says that a consumer has taken the events up to one.
type Ack struct {
	Event string // its ID
	// Replays, if it is known, is Counts.Replays as of when the events were read. After a later replay they are pending again, and the Ack does nothing.
	Replays *int
	// IdempotentSink is the sink that took them, if that drops repeats.
	IdempotentSink string
}

// Acked is the result of an Ack.
type Acked struct {
	Counts feed.Counts `json:"counts"`
	// StoredAt is when the oldest of the events was stored, or zero if none was pending.
	StoredAt time.Time `json:"stored_at,omitzero"`
}

// Ack takes events out of the inbox. They are kept for as long as the spec retains them.
func (w *Watch) Ack(ctx context.Context, ack Ack) (acked Acked, err error) {
	r, err := w.change(ctx, func(r *row) error {
		epoch, number, ok := inbox.ParseID(ack.Event)
		if ok && (number <= r.Acked || ack.Replays != nil && *ack.Replays != r.Replays) {
			return nil
		}
		stored, _, err := r.batchOf(number)
		if errors.Is(err, sql.ErrNoRows) || err == nil && (!ok || stored != epoch) {
			return invalidf("this watch has no event %q", text.Clip(ack.Event, 200))
		} else if err != nil {
			return err
		}
		if _, acked.StoredAt, err = r.batchOf(r.Acked + 1); err != nil {
			return err
		}
		r.Acked, r.Delivered, r.IdempotentSink = number, r.Delivered+number-r.Acked, cmp.Or(ack.IdempotentSink, r.IdempotentSink)
		return r.tx.Exec(`INSERT INTO pollkeeper_deliveries (watch, last, delivered_at) VALUES ($1, $2, $3)`, r.id, number, time.Now().UnixMilli())
	})
	if err == nil {
		acked.Counts = r.counts()
	}
	return acked, err
}

func (r *row) batchOf(number int64) (epoch string, storedAt time.Time, err error) {
	var ms int64
	err = r.tx.Row(`SELECT epoch, stored_at FROM pollkeeper_events WHERE watch = $1 AND last >= $2 ORDER BY last LIMIT 1`, r.id, number).Scan(&epoch, &ms)
	return epoch, time.UnixMilli(ms).UTC(), err
}

// Replayed is the result of Replay.
type Replayed struct {
	Counts feed.Counts `json:"counts"`
	Events int         `json:"events"`
}

// Replay makes the kept events pending again, from the first one that was seen since a time.
func (w *Watch) Replay(ctx context.Context, target spec.Target, since time.Time) (replayed Replayed, err error) {
	r, err := w.change(ctx, func(r *row) error {
		if target.Workflow != "" || target.Sink != "" && target.Sink == r.IdempotentSink {
			return invalidf(`this watch's target drops an event that it has had, so a replay would do nothing; "pollkeeper events" prints them`)
		}
		first, err := r.firstSeenSince(since)
		if err != nil || first > r.Acked {
			return err
		}
		replayed.Events, r.Acked, r.Replays = int(r.Acked-first+1), first-1, r.Replays+1
		return r.tx.Exec(`DELETE FROM pollkeeper_deliveries WHERE watch = $1 AND last > $2`, r.id, r.Acked)
	})
	if err == nil {
		replayed.Counts = r.counts()
	}
	return replayed, err
}

// firstSeenSince returns the number of the first kept event that was seen since a time. If there is none, it returns one that no event has yet.
func (r *row) firstSeenSince(since time.Time) (int64, error) {
	after, err := r.expired()
	for batches := []inbox.Batch(nil); err == nil; after = batches[len(batches)-1].Last() {
		if batches, err = r.batches(after, since); len(batches) == 0 {
			break
		}
		for _, batch := range batches {
			events, err := batch.Events("", after)
			if err != nil {
				return 0, err
			}
			if i := slices.IndexFunc(events, func(e spec.Event) bool { return !e.SeenAt.Before(since) }); i >= 0 {
				return batch.Last() - int64(len(events)-1-i), nil
			}
		}
	}
	return r.Numbered + 1, err
}
