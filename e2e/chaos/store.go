package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // for lockSQLite

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/e2e/chaos/world"
)

const (
	storeVariable = "CHAOS_STORE"
	movedIn       = "watches moved to the store"
)

// store is the database that the workers share.
type store struct {
	config activities.Store
	url    string // the value of storeVariable
	// stop keeps the workers from writing until resume is called.
	stop func(context.Context) (resume func() error, err error)
}

// setUpStore gives the store a Postgres of its own, so that it can be down while Temporal is up.
func (r *rig) setUpStore(ctx context.Context, o options, port int) error {
	switch {
	case o.noStore:
		r.store.stop = func(context.Context) (func() error, error) { return func() error { return nil }, nil }
	case o.postgres:
		r.store = store{
			config: activities.Store{Postgres: &activities.Secret{Env: storeVariable}},
			url:    fmt.Sprintf("postgres://%s@%s/postgres?sslmode=disable", databaseUser, loopback(port)),
			stop:   func(ctx context.Context) (func() error, error) { return r.killPostgres(ctx, &r.storePostgres) },
		}
		r.storePostgres = postgres{process{name: "store-postgres"}, port}
		return r.createPostgres(ctx, &r.storePostgres, o.postgresBin)
	default:
		r.store = store{config: activities.Store{SQLite: filepath.Join(r.dir, "store.db")}, stop: r.lockSQLite}
	}
	return nil
}

// lockSQLite takes the store's write lock, as a worker does that is frozen in a transaction.
func (r *rig) lockSQLite(ctx context.Context) (unlock func() error, err error) {
	db, err := sql.Open("sqlite", r.store.config.SQLite+"?_txlock=immediate&_pragma=busy_timeout(5000)")
	if err != nil {
		return nil, err
	}
	var tx *sql.Tx
	err = r.until(ctx, "lock the store", func(context.Context) (err error) {
		tx, err = db.BeginTx(ctx, nil) // A transaction ends with its context, so it cannot have that of one attempt.
		return err
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return func() error { return errors.Join(tx.Rollback(), db.Close()) }, nil
}

func (r *rig) stopStore(ctx context.Context, down time.Duration) error {
	return r.interrupt(ctx, down, r.store.stop)
}

func (r *rig) moveIn(ctx context.Context, watches []*world.Target) error {
	return r.untilEach(ctx, "move to the store", watches, func(ctx context.Context, watch *world.Target) error {
		_, err := r.client.Patch(ctx, watch.ID(), json.RawMessage(`{"store": true}`))
		if err == nil {
			r.counts[movedIn]++
		}
		return err
	})
}
