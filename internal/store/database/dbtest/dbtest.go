// Package dbtest gives tests an empty database of each kind.
package dbtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/store/database"
	_ "github.com/pollkeeper/pollkeeper/internal/store/database/drivers" // both kinds
)

// postgresVariable holds the URL of a Postgres database in which tests may create schemas.
const postgresVariable = "POLLKEEPER_TEST_POSTGRES"

// Each runs a test on SQLite and on Postgres. Each call of connect gives new connections to the same database, as another worker has.
func Each(t *testing.T, test func(t *testing.T, connect func() *database.DB)) {
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "store.db")
		test(t, closedAtEnd(t, func() (*database.DB, error) { return database.OpenSQLite(path) }))
	})
	t.Run("postgres", func(t *testing.T) {
		address := PostgresURL(t)
		test(t, closedAtEnd(t, func() (*database.DB, error) {
			return database.OpenPostgres(func(context.Context) (string, error) { return address, nil })
		}))
	})
}

func closedAtEnd(t *testing.T, open func() (*database.DB, error)) func() *database.DB {
	return func() *database.DB {
		db, err := open()
		require.NoError(t, err)
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
}

// PostgresURL returns the URL of a new schema, which is dropped when the test ends. Without a server, it skips the test.
func PostgresURL(t *testing.T) string {
	if os.Getenv(postgresVariable) == "" {
		t.Skip(postgresVariable + ` is not set; "scripts/with-postgres go test ./..." starts a server and sets it`)
	}
	address, err := url.Parse(os.Getenv(postgresVariable))
	require.NoError(t, err)
	admin, err := sql.Open("pgx", address.String())
	require.NoError(t, err)
	schema := "test_" + strings.ToLower(rand.Text())
	_, err = admin.ExecContext(t.Context(), "CREATE SCHEMA "+schema)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, _ = admin.ExecContext(context.Background(), "DROP SCHEMA "+schema+" CASCADE")
		_ = admin.Close()
	})
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}
