package database

import (
	"context"
	"crypto/tls"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

const maxConnections = 8

// OpenSQLite returns the DB in a file, which is created when it is first used.
func OpenSQLite(path string) (*DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// A commit must survive a power cut, because events are delivered as soon as it returns.
	const settings = "?_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)" +
		"&_pragma=wal_autocheckpoint(16000)&_pragma=journal_size_limit(100000000)&_pragma=cache_size(-4000)&_pragma=temp_store(memory)"
	name := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + settings
	db, err := open(SQLite, "sqlite", "modernc.org/sqlite", func(_ context.Context, linked driver.Driver) (driver.Conn, error) {
		if err := createPrivate(path); err != nil {
			return nil, err
		}
		return linked.Open(name)
	})
	if err == nil {
		db.lockFile = path + ".lock"
	}
	return db, err
}

// createPrivate creates a missing file for its owner alone. SQLite gives its side files the same mode.
// A file that exists is not opened, because closing it would drop the locks that SQLite holds on it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// OpenPostgres returns the DB that a connection string names. That is read for each new connection, so its password can change.
func OpenPostgres(connectionString func(context.Context) (string, error)) (*DB, error) {
	return open(Postgres, "pgx", "github.com/jackc/pgx/v5/stdlib", func(ctx context.Context, linked driver.Driver) (driver.Conn, error) {
		secret, err := connectionString(ctx)
		if err != nil {
			return nil, err
		}
		dialer, err := linked.(driver.DriverContext).OpenConnector(secret)
		if err != nil {
			return nil, withoutSecret(err)
		}
		conn, err := dialer.Connect(ctx)
		return conn, withoutSecret(err)
	})
}

// withoutSecret keeps only the cause of a failure to connect. The driver's own words quote the connection string,
// and cannot hide the password in one that is malformed.
func withoutSecret(err error) error {
	type serverError interface {
		error
		SQLState() string
	}
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[serverError](err); ok {
		return fmt.Errorf("the Postgres server refused the connection: %w", refusal)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok { // With an unescaped @, part of a password reads as the host.
		return fmt.Errorf("cannot look up the Postgres host: %s", lookup.Err)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("cannot reach Postgres: %w", network)
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificate
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the Postgres server closed the connection")
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return errors.New("the Postgres server did not answer in time")
	}
	return errors.New("cannot connect to Postgres; check that the secret is like postgres://USER:PASSWORD@HOST/DATABASE, " +
		"with the password percent-encoded, and that the server takes its sslmode")
}

func open(dialect *Dialect, driverName, module string, connect func(context.Context, driver.Driver) (driver.Conn, error)) (*DB, error) {
	unused, err := sql.Open(driverName, "") // This is the only way to a driver by its name, and connects to nothing.
	if err != nil {
		return nil, fmt.Errorf("this program has no %s driver; add the import _ %q", dialect.name, module)
	}
	defer func() { _ = unused.Close() }()
	db := Wrap(sql.OpenDB(connector{unused.Driver(), connect}), dialect)
	db.owned = true
	db.pool.SetMaxOpenConns(maxConnections)
	db.pool.SetMaxIdleConns(maxConnections)
	db.pool.SetConnMaxIdleTime(5 * time.Minute)
	return db, nil
}

type connector struct {
	linked  driver.Driver
	connect func(context.Context, driver.Driver) (driver.Conn, error)
}

func (c connector) Driver() driver.Driver { return c.linked }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) { return c.connect(ctx, c.linked) }
