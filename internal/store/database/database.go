// Package database runs the store's statements on SQLite or Postgres, and keeps its schema up to date.
// It links no driver: a program imports package drivers, or brings a *sql.DB of its own.
package database

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

const (
	// beginLimit bounds connecting and beginning a transaction. It is short, because a workflow that waits for the store answers no query.
	beginLimit = 5 * time.Second
	// stallLimit bounds one statement and not a transaction, which may go through millions of keys.
	stallLimit = 30 * time.Second
)

var errStalled = errors.New("the database did not answer in time")

// DB is one database. It connects when it is first used, and is safe for concurrent use.
type DB struct {
	pool    *sql.DB
	dialect *Dialect
	owned   bool // Close closes the pool

	migrating singleflight.Group
	migrated  atomic.Bool
	lockFile  string // keeps other processes from migrating a SQLite file at the same time, if it is set
	writers   *semaphore.Weighted
}

// Wrap returns the DB for a pool that its caller closes.
func Wrap(pool *sql.DB, dialect *Dialect) *DB {
	return &DB{pool: pool, dialect: dialect, writers: semaphore.NewWeighted(dialect.writers)}
}

// Close closes the connections, unless they came from Wrap.
func (db *DB) Close() error {
	if !db.owned {
		return nil
	}
	return db.pool.Close()
}

// Write runs do in a transaction, which it commits if do returns nil. The first statement must be a
// write, such as an UPDATE of the row that the transaction is about: that is what takes the lock in both databases.
func (db *DB) Write(ctx context.Context, do func(*Tx) error) error {
	if err := db.writers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer db.writers.Release(1)
	return db.transact(ctx, nil, do)
}

// Read runs do in a transaction that sees one state of the database, and blocks no writer.
func (db *DB) Read(ctx context.Context, do func(*Tx) error) error {
	return db.transact(ctx, db.dialect.reading, do)
}

func (db *DB) transact(ctx context.Context, options *sql.TxOptions, do func(*Tx) error) (err error) {
	if !db.migrated.Load() {
		if err := db.Migrate(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stalled := time.AfterFunc(beginLimit, func() { cancel(errStalled) })
	defer func() {
		if stalled.Stop(); err != nil && errors.Is(context.Cause(ctx), errStalled) {
			err = errStalled
		}
		cancel(nil)
	}()
	begun, err := db.pool.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = begun.Rollback() }() // It does nothing after a commit.
	tx := &Tx{ctx: ctx, tx: begun, dialect: db.dialect, stalled: stalled}
	if setup := db.dialect.setup; setup != "" {
		if _, err := begun.ExecContext(ctx, setup); err != nil {
			return err
		}
	}
	if err := do(tx); err != nil {
		return err
	}
	if err := begun.Commit(); err != nil {
		return err
	}
	for _, do := range tx.committed {
		do()
	}
	return nil
}
