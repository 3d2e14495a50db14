package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/resolver"
	sqliteschema "go.temporal.io/server/schema/sqlite"
)

// schemaVersion covers the execution and visibility tables. Temporal does not
// migrate SQLite, so a directory works with one value only.
const schemaVersion = sqliteschema.Version + "/" + sqliteschema.VisibilityVersion

// store is a SQLite database. Temporal's plugin opens one connection for each
// distinct configuration, shares it, and keeps it until the process ends.
type store struct{ sql *config.SQL }

// memoryStore lives as long as its connection, which therefore must not be
// given a MaxConnLifetime.
func memoryStore() store {
	return store{&config.SQL{
		PluginName:        sqliteplugin.PluginName,
		DatabaseName:      rand.Text(),
		ConnectAttributes: map[string]string{"mode": "memory", "cache": "shared"},
	}}
}

func fileStore(path string) store {
	return store{&config.SQL{
		PluginName: sqliteplugin.PluginName,
		// The plugin pastes the name into a URI.
		DatabaseName: (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(),
		ConnectAttributes: map[string]string{
			"mode":         "rw",
			"journal_mode": "wal",
			"synchronous":  "full", // Spend that was recorded must survive a power cut.
			"busy_timeout": "10000",
			// SQLite ignores this pragma. It stops the plugin from reusing an
			// earlier engine's connection to a file that has since been replaced.
			"pollkeeper_start": "'" + rand.Text() + "'",
		},
	}}
}

// prepare creates whatever is missing: tables, namespace and search attributes.
func (s store) prepare(ctx context.Context, searchAttributes []string) error {
	if err := s.createTables(); err != nil {
		return err
	}
	if err := s.createNamespace(); err != nil {
		return err
	}
	return s.addSearchAttributes(ctx, searchAttributes)
}

// createTables uses one transaction, so a set-up that is killed leaves nothing.
func (s store) createTables() error {
	db, err := sql.NewSQLAdminDB(sqlplugin.DbKindUnknown, s.sql, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	tables, err := db.ListTables(s.sql.DatabaseName)
	if err != nil || len(tables) > 0 {
		return err
	}
	if err := db.Exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	if err := sqliteschema.SetupSchemaOnDB(db); err != nil {
		return errors.Join(fmt.Errorf("create tables: %w", err), db.Exec("ROLLBACK"))
	}
	return db.Exec("COMMIT")
}
