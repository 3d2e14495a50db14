package store

import (
	"cmp"
	"context"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/store/keys"
	"github.com/pollkeeper/pollkeeper/spec"
)

// maxBuffered bounds the batches that wait for the end of their walk, because each transaction rewrites the list of them.
const maxBuffered = 10_000

func (r *row) ledger() ledger.Ledger { return keys.New(r.tx, r.id, &r.Keys) }

// feed returns the watch's feed. Its inbox starts with no pending event, so it collects only those of this transaction.
func (r *row) feed() *feed.Feed {
	return &feed.Feed{Cursor: r.Cursor, Expansion: r.Expansion, Epoch: r.Epoch, Keys: r.ledger(), Inbox: inbox.Inbox{Numbered: r.Numbered, Acked: r.Numbered, Buffered: r.Buffered}}
}

// keep takes over a feed's cursor, and writes the events in its inbox.
func (r *row) keep(f *feed.Feed, now time.Time) error {
	if len(f.Inbox.Buffered) > maxBuffered {
		f.Inbox.Flush(f.Epoch)
	}
	r.Cursor, r.Expansion, r.Numbered, r.Buffered = f.Cursor, f.Expansion, f.Inbox.Numbered, f.Inbox.Buffered
	for _, batch := range f.Inbox.Batches {
		if err := r.insert(batch, now); err != nil {
			return err
		}
	}
	for i := range r.Buffered {
		if err := r.buffer(&r.Buffered[i]); err != nil {
			return err
		}
	}
	return nil
}

// keepPolled is keep for events that came from polling, which hold the watermark back until they are delivered.
func (r *row) keepPolled(f *feed.Feed, now time.Time) error {
	numbered := r.Numbered
	err := r.keep(f, now)
	if r.Numbered > numbered {
		r.Polled = r.Numbered
	}
	return err
}

func (r *row) insert(b inbox.Batch, now time.Time) error {
	if b.Row != 0 {
		if err := r.tx.Row(`DELETE FROM pollkeeper_buffered WHERE watch = $1 AND batch = $2 RETURNING records`, r.id, b.Row).Scan(&b.Records); err != nil {
			return err
		}
	}
	return r.tx.Exec(`INSERT INTO pollkeeper_events (watch, last, first, epoch, stored_at, seen_at, raw, records) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		r.id, b.Last(), b.First, b.Epoch, now.UnixMilli(), b.SeenAt, b.Raw, b.Records)
}

// buffer moves a buffered batch's records to a row of their own, unless they are there already.
func (r *row) buffer(b *inbox.Batch) error {
	if b.Row != 0 {
		return nil
	}
	r.BufferedRows++
	records := b.Records
	b.Row, b.Records = r.BufferedRows, nil
	return r.tx.Exec(`INSERT INTO pollkeeper_buffered (watch, batch, records) VALUES ($1, $2, $3)`, r.id, b.Row, records)
}

// Place is where a watch stands between two requests.
type Place struct {
	Cursor    feed.Cursor
	Expansion feed.Expansion
	Counts    feed.Counts
}

func (r *row) place() Place { return Place{r.Cursor, r.Expansion, r.counts()} }

// Place returns where the next request goes. It fails if a page could not be stored, so far as can be told without one.
func (w *Watch) Place(ctx context.Context) (place Place, err error) {
	recheck := false
	err = w.read(ctx, func(r *row) error {
		place, recheck = r.place(), r.Recheck != nil
		return w.fence(r)
	})
	if err != nil || !recheck {
		return place, err
	}
	return w.Step(ctx, time.Time{}, func(*feed.Feed) error { return nil })
}

func (w *Watch) fence(r *row) error {
	if r.Epoch != w.known.Epoch {
		return errFenced
	}
	return nil
}

// Step lets step record a request's reply. The keys, the events and the position that it changes are stored together, or not at all.
func (w *Watch) Step(ctx context.Context, now time.Time, step func(*feed.Feed) error) (Place, error) {
	r, err := w.change(ctx, func(r *row) error {
		if err := w.fence(r); err != nil {
			return err
		}
		f := r.feed()
		if err := step(f); err != nil {
			return err
		}
		if r.Recheck != nil {
			f.Recheck(*r.Recheck)
			r.Recheck = nil
		}
		return r.keepPolled(f, now)
	})
	if err != nil {
		return Place{}, err
	}
	return r.place(), nil
}

// Pushed is the result of Push.
type Pushed struct {
	spec.Pushed
	Dropped  int         `json:"dropped,omitempty"` // by select
	Counts   feed.Counts `json:"counts"`
	Warnings []string    `json:"warnings,omitempty"`
}

// Push admits pushed items, and stores their events. The spec has its defaults.
func (w *Watch) Push(ctx context.Context, s *spec.Watch, items feed.Items, now time.Time) (Pushed, error) {
	var result feed.PushResult
	r, err := w.change(ctx, func(r *row) (err error) {
		f := r.feed()
		if result, err = f.Push(s, new(feed.Stats), items, now); err != nil {
			return err
		}
		if result.Unordered {
			r.Recheck = new(times.Earliest(*cmp.Or(r.Recheck, new(time.Time)), result.Earliest))
		}
		return r.keep(f, now)
	})
	if err != nil {
		return Pushed{}, err
	}
	return Pushed{Pushed: result.Pushed, Dropped: result.Dropped, Counts: r.counts(), Warnings: result.Warnings}, nil
}
