package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/store/keys"
)

var (
	errMissing    = errors.New("the store does not have this watch's rows; restore them, or cancel the watch if it runs and start it with --fresh")
	errRolledBack = errors.New("the store has gone back to an earlier state")
	errFenced     = errors.New("the watch has been opened again since this request began")
)

// state is the column of that name. Its JSON names are fixed, and a change that an older worker would misread needs a migration.
type state struct {
	Epoch     string          `json:"epoch"`
	Spec      feed.SpecHashes `json:"spec"`
	Cursor    feed.Cursor     `json:"cursor"`
	Expansion feed.Expansion  `json:"expansion,omitzero"`
	Keys      keys.Totals     `json:"keys"`
	// Recheck is set when a push has asked for feed.Recheck, which must wait until no request is in flight.
	Recheck *time.Time `json:"recheck,omitempty"`
	Origin  string     `json:"origin,omitempty"` // a hash of the checkpoint that the watch moved in with

	feed.Queue
	Buffered     []inbox.Batch `json:"buffered,omitempty"`
	BufferedRows int64         `json:"buffered_rows,omitempty"` // how many there have been
	Delivered    int64         `json:"delivered,omitempty"`
	Dropped      feed.Dropped  `json:"dropped,omitzero"`
	Skips        inbox.Skips   `json:"skips,omitempty"`
	Replays      int           `json:"replays,omitempty"`
	Reclaimed    int64         `json:"reclaimed,omitempty"` // the events up to this number are no longer kept

	HasTarget      bool   `json:"has_target,omitempty"`
	IdempotentSink string `json:"idempotent_sink,omitempty"` // the last sink that said it drops repeats
}

// row is a watch within one transaction.
type row struct {
	state
	tx       *database.Tx
	store    string
	id       int64
	revision int64
	retainMS int64
	encoded  []byte // the state as it is stored
}

const rowColumns = `id, revision, retain_ms, state, (SELECT id FROM pollkeeper_store)`

// lock returns a watch's row for a change, or errMissing.
func lock(tx *database.Tx, name Name, last *row) (*row, error) {
	return scan(tx, last, tx.Row(`UPDATE pollkeeper_watches SET revision = revision + 1 WHERE namespace = $1 AND name = $2 RETURNING `+rowColumns, name.Namespace, name.ID))
}

// scan returns a row that has the store's ID, also with errMissing. Last, if it is set, is the row as the caller
// last saved it. A long walk would otherwise decode its own page cache again for each page.
func scan(tx *database.Tx, last *row, found *sql.Row) (*row, error) {
	r := &row{tx: tx}
	switch err := found.Scan(&r.id, &r.revision, &r.retainMS, &r.encoded, &r.store); {
	case errors.Is(err, sql.ErrNoRows):
		return r, cmp.Or(tx.Row(`SELECT id FROM pollkeeper_store`).Scan(&r.store), errMissing)
	case err != nil:
		return r, err
	case last != nil && bytes.Equal(last.encoded, r.encoded):
		r.state, last.encoded = last.state, nil // this transaction may change what the two share
		return r, nil
	}
	return r, json.Unmarshal(r.encoded, &r.state)
}

// belongsTo returns an error unless the row is the one that a run has had. Found is the error of the search for it.
func (r *row) belongsTo(known feed.Handle, found error) error {
	switch {
	case r.store != "" && known.Store != "" && r.store != known.Store:
		return fmt.Errorf("this worker's store (%s) is not the one that has the watch (%s); give the worker that store, or cancel the watch and start it with --fresh", r.store, known.Store)
	case found != nil:
		return found
	case known.Watch != 0 && r.id != known.Watch:
		return errors.New("another run with this namespace and ID has started the watch over; cancel this one")
	}
	return nil
}

// save commits the watermark unless polled events are still waiting for their target, and writes the row.
func (r *row) save() (err error) {
	if f := r.feed(); !r.HasTarget || r.Acked >= r.Polled {
		f.Commit()
		r.Cursor = f.Cursor
	}
	if r.encoded, err = json.Marshal(r.state); err != nil {
		return err
	}
	return r.tx.Exec(`UPDATE pollkeeper_watches SET state = $2, retain_ms = $3, revision = $4 WHERE id = $1`, r.id, r.encoded, r.retainMS, r.revision)
}

func (r *row) counts() feed.Counts {
	return feed.Counts{
		Handle: feed.Handle{Store: r.store, Watch: r.id, Epoch: r.Epoch, Revision: r.revision},
		Queue:  r.Queue, Delivered: r.Delivered, Dropped: r.Dropped, Replays: r.Replays, Buffered: len(r.Buffered) > 0, Unexpanded: r.Expansion.Waiting(),
		Walking: r.Cursor.Walking(), Watermark: r.Cursor.Watermark, CompletedAt: r.Cursor.CompletedAt, Withheld: r.Cursor.Withheld,
	}
}

// Watch is a watch that a run has opened.
type Watch struct {
	store *Store
	name  Name
	known feed.Handle
	last  *row
}

// Watch returns the watch that gave a handle.
func (s *Store) Watch(name Name, known feed.Handle) *Watch {
	return &Watch{store: s, name: name, known: known}
}

// check returns an error unless the row is the run's own, and its stored revision is as late as any that the run has seen.
func (w *Watch) check(r *row, found error, revision int64) error {
	if err := r.belongsTo(w.known, found); err != nil || revision >= w.known.Revision {
		return err
	}
	return errRolledBack
}

// change runs do on the locked row, and saves it.
func (w *Watch) change(ctx context.Context, do func(*row) error) (r *row, err error) {
	if w.store == nil {
		return nil, ErrNone
	}
	w.store.janitor.start()
	err = w.store.db.Write(ctx, func(tx *database.Tx) error {
		r, err = lock(tx, w.name, w.last)
		if err := w.check(r, err, r.revision-1); err != nil {
			return err
		}
		if err := do(r); err != nil {
			return err
		}
		return r.save()
	})
	if err != nil {
		return nil, err
	}
	w.known.Revision, w.last = r.revision, r
	return r, nil
}

// read runs do on the row as it stands.
func (w *Watch) read(ctx context.Context, do func(*row) error) error {
	if w.store == nil {
		return ErrNone
	}
	return w.store.db.Read(ctx, func(tx *database.Tx) error {
		r, err := scan(tx, nil, tx.Row(`SELECT `+rowColumns+` FROM pollkeeper_watches WHERE namespace = $1 AND name = $2`, w.name.Namespace, w.name.ID))
		if err := w.check(r, err, r.revision); err != nil {
			return err
		}
		return do(r)
	})
}
