// Package store keeps watches' places, keys and events in a database, instead of in workflow history.
//
// It makes no decision about an item: it gives package feed a ledger and an inbox that lie in one transaction. Each
// change to a watch is one such transaction, which first locks the watch's row.
package store

import (
	"errors"
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/store/database"
)

// ErrNone is what a nil Store gives for everything.
var ErrNone = errors.New("this worker has no store; add store to its config")

// Store is a worker's store. It is safe for concurrent use.
type Store struct {
	db      *database.DB
	janitor *janitor
}

// New returns the store in a database, or nil if that is nil.
func New(db *database.DB) *Store {
	if db == nil {
		return nil
	}
	s := &Store{db: db}
	s.janitor = newJanitor(s.Reclaim)
	return s
}

// Close stops the store's own work, and closes its database.
func (s *Store) Close() error {
	if s == nil {
		return nil
	}
	s.janitor.stop()
	return s.db.Close()
}

// Name says which watch is meant. It comes from Temporal, never from a spec or a message, so no run can name another's rows.
type Name struct{ Namespace, ID string }

// InvalidError refuses what was asked of a store that is working. Asking again would not help.
type InvalidError struct{ error }

func invalidf(format string, args ...any) error { return InvalidError{fmt.Errorf(format, args...)} }

// Registry is the part of a worker that takes workflows.
type Registry interface {
	RegisterWorkflowWithOptions(workflow any, options workflow.RegisterOptions)
}

type attached struct {
	Registry
	store *Store
}

// Attach returns a registry whose workflows use a store. It lets package workflows have one without a public name for it.
func Attach(registry Registry, s *Store) Registry { return attached{registry, s} }

// AttachedTo returns the store that Attach gave a registry, or nil.
func AttachedTo(registry Registry) *Store {
	found, _ := registry.(attached)
	return found.store
}
