package activities

import (
	"context"
	"database/sql"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
)

// Store is the database that keeps the keys and events of watches with store: true, and the limits of shared origins.
// Set exactly one field. The worker creates its tables, whose names start with pollkeeper_, when it first needs them.
type Store struct {
	// SQLite is the path of a file. Workers can share it only on one machine. A Go host must import modernc.org/sqlite.
	SQLite string `json:"sqlite,omitempty"`
	// Postgres is a secret that holds a connection URL. A Go host must import github.com/jackc/pgx/v5/stdlib.
	Postgres *Secret `json:"postgres,omitempty"`
	// SQLiteDB is a host's own pool for a SQLite file, which should be in WAL mode and have a busy timeout. The host closes it.
	SQLiteDB *sql.DB `json:"-"`
	// PostgresDB is a host's own pool for Postgres. The host closes it.
	PostgresDB *sql.DB `json:"-"`
}

// opener checks the fields, and returns a function that opens the database without connecting to it.
// With no field set, that function returns nil.
func (s Store) opener() (func() (*database.DB, error), error) {
	var kinds []func() (*database.DB, error)
	if s.SQLite != "" {
		kinds = append(kinds, func() (*database.DB, error) { return database.OpenSQLite(s.SQLite) })
	}
	if s.Postgres != nil {
		secret, err := s.Postgres.build("store.postgres")
		if err != nil {
			return nil, err
		}
		kinds = append(kinds, func() (*database.DB, error) {
			return database.OpenPostgres(func(ctx context.Context) (string, error) { return secret.Read(ctx, "") })
		})
	}
	if s.SQLiteDB != nil {
		kinds = append(kinds, func() (*database.DB, error) { return database.Wrap(s.SQLiteDB, database.SQLite), nil })
	}
	if s.PostgresDB != nil {
		kinds = append(kinds, func() (*database.DB, error) { return database.Wrap(s.PostgresDB, database.Postgres), nil })
	}
	switch len(kinds) {
	case 0:
		return func() (*database.DB, error) { return nil, nil }, nil
	case 1:
		return kinds[0], nil
	}
	return nil, document.Errorf("store", "set exactly one of sqlite and postgres (or, in Go, SQLiteDB and PostgresDB)")
}

// open returns the database, or nil if the config has none.
func (s Store) open() (*database.DB, error) {
	open, err := s.opener()
	if err != nil {
		return nil, err
	}
	db, err := open()
	if err != nil {
		return nil, document.Errorf("store", "%v", err)
	}
	return db, nil
}
