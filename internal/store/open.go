package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const rolledBackWarning = "the store has gone back to an earlier state, as after a restore, and the watch goes on from there; " +
	"items may be sent again under new event IDs, and those pushed since then are gone"

// Opening is what a run brings to the store.
type Opening struct {
	Spec  spec.Watch  // with defaults
	Known feed.Handle // zero unless the run has opened the watch before
	// Checkpoint either has a feed, which moves in, or names the store that must have it. Fresh starts from nothing.
	Checkpoint string
	Fresh      bool
	// URLRule says whether the watch may have had another url than the spec's.
	URLRule feed.URLRule
	// NewDeliver says that an update has changed deliver, so the events that were set aside no longer count against the target.
	NewDeliver bool
	// Ending numbers the buffered events, as no walk will.
	Ending bool
	Now    time.Time
}

// Opened is the result of Open.
type Opened struct {
	Counts   feed.Counts `json:"counts"`
	Warnings []string    `json:"warnings,omitempty"`
}

// Open finds or creates a watch, adapts it to a spec, and begins a new epoch. Doing so twice is harmless.
func (s *Store) Open(ctx context.Context, name Name, in Opening) (opened Opened, err error) {
	if s == nil {
		return opened, ErrNone
	}
	if err := s.db.Migrate(ctx); err != nil { // A newer worker may have changed the schema, or a restore emptied it. Otherwise this only reads the version.
		return opened, err
	}
	defer s.janitor.start()
	err = s.db.Write(ctx, func(tx *database.Tx) error {
		r, err := s.find(tx, name, in)
		if err != nil {
			return err
		}
		if r.revision <= in.Known.Revision {
			r.revision, opened.Warnings = in.Known.Revision+1, []string{rolledBackWarning}
		}
		r.Epoch, r.HasTarget, r.retainMS = wire.Hash(rand.Text()), in.Spec.Deliver.Target != spec.Target{}, in.Spec.Retain.Std().Milliseconds()
		if in.NewDeliver {
			r.AsideInRow = 0
		}
		f := r.feed()
		if err := f.Adapt(r.Spec, &in.Spec, in.URLRule || feed.StoreRuleOf(in.Checkpoint)); err != nil {
			return InvalidError{err}
		}
		if r.Spec = feed.HashSpec(&in.Spec); in.Ending {
			f.Inbox.Flush(f.Epoch)
		}
		if in.Known == (feed.Handle{}) {
			f.Cursor.RestartUsed, r.Polled = false, r.Numbered
		}
		if err := r.keepPolled(f, in.Now); err != nil {
			return err
		}
		err = r.save()
		opened.Counts = r.counts()
		return err
	})
	return opened, err
}

// find returns the row that a run goes on from, which may be a new one.
func (s *Store) find(tx *database.Tx, name Name, in Opening) (*row, error) {
	known, pointsTo := in.Known, feed.StoreOf(in.Checkpoint)
	known.Store = cmp.Or(known.Store, pointsTo)
	r, err := lock(tx, name, nil)
	err = r.belongsTo(known, err)
	missing := errors.Is(err, errMissing)
	switch movesIn := in.Checkpoint != "" && pointsTo == ""; {
	case in.Known != feed.Handle{}, err != nil && !missing:
		return r, err
	case missing && pointsTo != "":
		return nil, InvalidError{err}
	// A start that repeats an earlier one's input, as from Temporal's UI, must not take the watch back to that checkpoint.
	case missing, in.Fresh, movesIn && r.Origin != wire.Hash(in.Checkpoint):
		return s.create(tx, name, in)
	}
	return r, nil
}

func (s *Store) create(tx *database.Tx, name Name, in Opening) (*row, error) {
	f, err := feed.Restore(in.Checkpoint, &in.Spec, wire.Hash(rand.Text()), in.URLRule)
	if err != nil {
		return nil, InvalidError{err}
	}
	if _, err := s.forget(tx, name); err != nil {
		return nil, err
	}
	r, err := scan(tx, nil, tx.Row(`INSERT INTO pollkeeper_watches (namespace, name, revision, retain_ms, state) VALUES ($1, $2, 1, 0, $3) RETURNING `+rowColumns,
		name.Namespace, name.ID, []byte("{}")))
	if err != nil {
		return nil, err
	}
	r.Spec, r.Origin, r.Acked, r.Reclaimed = feed.HashSpec(&in.Spec), wire.Hash(in.Checkpoint), f.Inbox.Acked, f.Inbox.Acked
	r.Skips, r.Gaps, r.AsideInRow = f.Inbox.Skips, len(f.Inbox.Skips), f.Inbox.AsideInRow
	if err := f.MoveTo(r.ledger()); err != nil {
		return nil, err
	}
	return r, r.keep(f, in.Now)
}

// Forget removes a watch, and reports whether there was one. Its rows are reclaimed in the background.
func (s *Store) Forget(ctx context.Context, name Name) (found bool, err error) {
	if s == nil {
		return false, ErrNone
	}
	defer s.janitor.start()
	err = s.db.Write(ctx, func(tx *database.Tx) error {
		found, err = s.forget(tx, name)
		return err
	})
	return found, err
}

func (s *Store) forget(tx *database.Tx, name Name) (bool, error) {
	count, err := tx.Count(`UPDATE pollkeeper_watches SET name = NULL WHERE namespace = $1 AND name = $2`, name.Namespace, name.ID)
	if count > 0 {
		tx.AfterCommit(s.janitor.hurry)
	}
	return count > 0, err
}
