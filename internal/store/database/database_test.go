package database_test

import (
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/store/database/dbtest"
)

func TestWorkersMayMigrateAtTheSameTime(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		var workers errgroup.Group
		for range 3 {
			db := connect()
			workers.Go(func() error { return db.Migrate(t.Context()) })
		}
		require.NoError(t, workers.Wait())
		require.NoError(t, connect().Read(t.Context(), func(tx *database.Tx) error {
			stores, err := database.Numbers(tx, `SELECT count(*) FROM pollkeeper_store`)
			assert.Equal(t, []int64{1}, stores)
			return err
		}))
	})
}

func TestANewerSchemaIsRefusedUntouched(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		running := connect()
		require.NoError(t, running.Write(t.Context(), func(tx *database.Tx) error {
			return tx.Exec(`INSERT INTO pollkeeper_schema (version_id, is_applied) VALUES (999, true)`)
		}))
		require.ErrorContains(t, running.Migrate(t.Context()), "its schema has version 999")
		for _, db := range []*database.DB{running, connect()} {
			require.ErrorContains(t, db.Write(t.Context(), func(*database.Tx) error {
				t.Error("a transaction ran")
				return nil
			}), "upgrade the worker")
		}
	})
}

func TestAListKeepsEveryBitOfItsNumbers(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		want := []int64{-1 << 63, -1, 1<<53 + 1, 1<<63 - 1}
		require.NoError(t, connect().Write(t.Context(), func(tx *database.Tx) error {
			require.NoError(t, tx.Exec(`INSERT INTO pollkeeper_keys (watch, hash, block) SELECT $1, value, 1 FROM LIST($2)`, 1, database.List(append(want, 1<<53))))
			require.NoError(t, tx.DeleteListed("pollkeeper_keys", 1, "hash", []int64{1 << 53, 7}))
			got, err := database.Numbers(tx, `SELECT hash FROM pollkeeper_keys ORDER BY hash`)
			assert.Equal(t, want, got)
			return err
		}))
	})
}

func TestASQLiteFileIsPrivateAndMadeOnlyWhenUsed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?#%", "store.db")
	db, err := database.OpenSQLite(path)
	require.NoError(t, err)
	defer func() { _ = db.Close() }()
	assert.NoFileExists(t, path)
	require.NoError(t, db.Migrate(t.Context()))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	assert.Positive(t, info.Size())
}

func connectError(t *testing.T, secret string) string {
	db, err := database.OpenPostgres(func(context.Context) (string, error) { return secret, nil })
	require.NoError(t, err)
	defer func() { _ = db.Close() }()
	err = db.Migrate(t.Context())
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter")
	return err.Error()
}

func TestNoErrorHasThePassword(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	closed := listener.Addr().String()
	require.NoError(t, listener.Close())
	for secret, want := range map[string]string{
		"postgres://u:hunter2@" + closed + "/db":                  "cannot reach Postgres",
		"postgres://u:hunter/2@" + closed + "/db":                 "percent-encoded",
		"postgres://u:hunter%2@" + closed + "/db":                 "percent-encoded",
		"postgres://" + closed + "/db?password=hunter2&sslmode=x": "percent-encoded",
		"host=127.0.0.1 port=x password = 'hunter 2":              "percent-encoded",
	} {
		assert.Contains(t, connectError(t, secret), want)
	}

	address, err := url.Parse(dbtest.PostgresURL(t))
	require.NoError(t, err)
	address.User = url.UserPassword("nobody", "hunter2")
	assert.Contains(t, connectError(t, address.String()), "refused the connection")
}

// silentServer returns a DB whose connections are never answered, with no network.
func silentServer(t *testing.T) *database.DB {
	db, err := database.OpenPostgres(func(ctx context.Context) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestCallersDoNotQueueBehindASilentServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, began := silentServer(t), time.Now()
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() { assert.ErrorContains(t, db.Migrate(t.Context()), "did not answer in time") })
		}
		callers.Wait()
		assert.Equal(t, 5*time.Second, time.Since(began))
	})
}

func TestACallerThatGivesUpDoesNotFailTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := silentServer(t)
		hasty, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() { assert.ErrorIs(t, db.Migrate(hasty), context.DeadlineExceeded) }()
		synctest.Wait()
		assert.ErrorContains(t, db.Migrate(t.Context()), "did not answer in time")
	})
}
