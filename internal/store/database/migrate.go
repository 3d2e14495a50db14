package database

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// A migration that has been released never changes. Each dialect has a file for each version.
//
//go:embed migrations
var migrations embed.FS

const (
	versionsTable = "pollkeeper_schema"
	// migrationLock is the Postgres advisory lock that lets one worker migrate at a time. A host's own migrations use another.
	migrationLock = 0x706f6c6c6b656570
)

// errCallerLeft ends a try that says nothing about the database, so those who shared it make another.
var errCallerLeft = errors.New("the caller gave up")

// Migrate creates the tables, or brings them up to date. A newer schema is refused, and left as it is.
// Transactions call it until it has once succeeded. Callers at the same time share one try, or each would wait
// out the timeouts of all those before it while the database is silent.
func (db *DB) Migrate(ctx context.Context) error {
	try := func() (any, error) {
		err := db.migrate(ctx)
		if err != nil && ctx.Err() != nil {
			return nil, errCallerLeft
		}
		db.migrated.Store(err == nil)
		return nil, err
	}
	for ctx.Err() == nil {
		select {
		case result := <-db.migrating.DoChan("", try):
			if !errors.Is(result.Err, errCallerLeft) {
				return result.Err
			}
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (db *DB) migrate(ctx context.Context) error {
	connecting, cancel := context.WithTimeout(ctx, beginLimit)
	defer cancel()
	if db.lockFile != "" {
		if err := createPrivate(db.lockFile); err != nil {
			return err
		}
		others := flock.New(db.lockFile)
		if _, err := others.TryLockContext(connecting, 20*time.Millisecond); err != nil {
			return fmt.Errorf("cannot lock %s: %w", db.lockFile, err)
		}
		defer func() { _ = others.Unlock() }()
	}
	if err := db.pool.PingContext(connecting); err != nil && ctx.Err() == nil && connecting.Err() != nil {
		return errStalled
	} else if err != nil { // goose would wrap this error in words of its own
		return err
	}
	options := []goose.ProviderOption{goose.WithTableName(versionsTable), goose.WithDisableGlobalRegistry(true)}
	if db.dialect == Postgres {
		locker, _ := lock.NewPostgresSessionLocker(lock.WithLockID(migrationLock), lock.WithLockTimeout(1, 60)) // These options are valid.
		options = append(options, goose.WithSessionLocker(locker))
	}
	files, _ := fs.Sub(migrations, "migrations/"+db.dialect.name) // The path is valid.
	provider, err := goose.NewProvider(db.dialect.goose, db.pool, files, options...)
	if err != nil {
		return err
	}
	switch found, known, err := provider.GetVersions(ctx); {
	case err != nil || found == known:
		return err
	case found > known:
		return fmt.Errorf("its schema has version %d, and this Pollkeeper knows up to %d; upgrade the worker", found, known)
	}
	_, err = provider.Up(ctx)
	return err
}
