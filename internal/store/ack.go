package store

import (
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
	// Sink is the sink that took them, if one did, and Idempotent says that it drops repeats.
	Sink       string
	Idempotent bool
	// Rejected says that they were set aside, and not delivered.
	Rejected bool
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
		if ack.Replays != nil && *ack.Replays != r.Replays {
			return nil
		}
		number, err := r.find(ack.Event)
		if err != nil || number <= r.Acked {
			return err
		}
		if _, acked.StoredAt, err = r.batchOf(r.Acked + 1); err != nil {
			return err
		}
		before := r.Pending()
		if err := r.advance(number); err != nil {
			return err
		}
		if taken := before - r.Pending(); ack.Rejected {
			r.Dropped.Rejected += taken
			r.AsideInRow += taken
		} else {
			r.Delivered, r.AsideInRow = r.Delivered+int64(taken), 0
			r.noteSink(ack.Sink, ack.Idempotent)
		}
		return nil
	})
	if err == nil {
		acked.Counts = r.counts()
	}
	return acked, err
}

// noteSink remembers a sink that drops repeats, until the worker's config gives its name to one that does not.
func (r *row) noteSink(name string, idempotent bool) {
	if idempotent && name != "" {
		r.IdempotentSink = name
	} else if name == r.IdempotentSink {
		r.IdempotentSink = ""
	}
}

// Skipped is the result of Skip.
type Skipped struct {
	Counts     feed.Counts `json:"counts"`
	WasPending bool        `json:"was_pending,omitempty"`
}

// Skip takes one event out of the inbox. It is kept like one that was delivered.
func (w *Watch) Skip(ctx context.Context, event string) (skipped Skipped, err error) {
	r, err := w.change(ctx, func(r *row) error {
		number, err := r.find(event)
		if skipped.WasPending = err == nil && number > r.Acked && !r.Skips.Has(number); !skipped.WasPending {
			return err
		}
		r.Skips = r.Skips.With(number)
		r.Dropped.Skipped++
		return r.advance(r.Acked)
	})
	if err == nil {
		skipped.Counts = r.counts()
	}
	return skipped, err
}

// find returns the number of an event that is pending or already acknowledged.
func (r *row) find(event string) (int64, error) {
	epoch, number, ok := inbox.ParseID(event)
	if ok && number <= r.Acked {
		return number, nil
	}
	stored, _, err := r.batchOf(number)
	if errors.Is(err, sql.ErrNoRows) || err == nil && (!ok || stored != epoch) {
		return 0, invalidf("this watch has no event %q", text.Clip(event, 200))
	}
	return number, err
}

// advance takes out the events up to a number, and the skipped ones that directly follow.
func (r *row) advance(number int64) error {
	before := r.Acked
	r.Acked, r.Skips = r.Skips.Past(number)
	if r.Gaps = len(r.Skips); r.Acked == before {
		return nil
	}
	return r.tx.Exec(`INSERT INTO pollkeeper_deliveries (watch, last, delivered_at) VALUES ($1, $2, $3)`, r.id, r.Acked, time.Now().UnixMilli())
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
		if err != nil {
			return err
		}
		before := r.Pending()
		earlier, _ := slices.BinarySearch(r.Skips, first)
		r.Acked, r.Skips, r.Gaps = min(r.Acked, first-1), r.Skips[:earlier:earlier], earlier
		if replayed.Events = r.Pending() - before; replayed.Events == 0 {
			return nil
		}
		r.Replays++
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
