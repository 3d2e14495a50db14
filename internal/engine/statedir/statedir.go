// Package statedir guards the directory in which an engine keeps its state:
// who owns it, where the owner listens, and which format it is in.
// It does not import the Temporal server.
package statedir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const (
	formatFile   = "format.json"
	databaseFile = "temporal.db"
	addressFile  = "address"
	ownerLock    = "owner.lock"
	gateLock     = "gate.lock"
	roomFile     = "room.tmp"
)

// ErrOwned means that a live process holds the directory.
var ErrOwned = errors.New("another process owns it")

// Dir is a state directory that this process owns until Release.
type Dir struct {
	path string
	lock *flock.Flock
}

// Acquire takes the directory, creating it if need be. One that was written in
// a newer format, or with another database schema, is refused untouched.
func Acquire(ctx context.Context, path, schema string) (*Dir, error) {
	dir, err := acquire(ctx, path, schema)
	if err != nil {
		return nil, fmt.Errorf("state directory %s: %w", path, err)
	}
	return dir, nil
}

func acquire(ctx context.Context, path, schema string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// The format is checked before the lock is taken too, because locking creates files.
	if _, err := checkFormat(path, schema); err != nil {
		return nil, err
	}
	if err := makePrivate(path); err != nil {
		return nil, err
	}
	dir := &Dir{path: path, lock: flock.New(filepath.Join(path, ownerLock))}
	if err := withGateLock(ctx, path, dir.takeLock); err != nil {
		return nil, errors.Join(err, dir.lock.Unlock())
	}
	if err := dir.initialize(schema); err != nil {
		return nil, errors.Join(err, dir.Release())
	}
	return dir, nil
}

// makePrivate leaves the mode of a directory that already holds files alone:
// it may be shared with other things, and our files are private themselves.
func makePrivate(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(path)
	if err != nil || len(entries) > 0 {
		return err
	}
	// A mounted volume may be writable yet belong to someone else.
	if err := os.Chmod(path, 0o700); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func (d *Dir) takeLock() error {
	locked, err := d.lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return ErrOwned
	}
	return d.Withdraw() // An owner that was killed leaves its address behind.
}

func (d *Dir) initialize(schema string) error {
	recorded, err := checkFormat(d.path, schema)
	if err == nil && !recorded {
		err = writeFormat(d.path, schema)
	}
	if err != nil {
		return err
	}
	// SQLite gives its side files the mode of the database.
	if _, err := os.Stat(d.Database()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(d.Database(), nil, 0o600)
}

// Database is the absolute path of the SQLite file.
func (d *Dir) Database() string { return filepath.Join(d.path, databaseFile) }

// Publish tells callers of Owner where the engine listens.
func (d *Dir) Publish(address string) error {
	return writeAtomically(filepath.Join(d.path, addressFile), []byte(address))
}

// Withdraw takes back the published address and keeps the directory.
func (d *Dir) Withdraw() error {
	if err := os.Remove(filepath.Join(d.path, addressFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// CheckRoom fails if the directory has no room for about as much as one commit writes.
func (d *Dir) CheckRoom() error {
	path := filepath.Join(d.path, roomFile)
	defer func() { _ = os.Remove(path) }() // If it stays, the next check overwrites it.
	return os.WriteFile(path, make([]byte, 32<<10), 0o600)
}

// Release gives the directory up.
func (d *Dir) Release() error { return errors.Join(d.Withdraw(), d.lock.Unlock()) }

// writeAtomically is called only by the directory's owner, so the temporary name can be fixed.
func writeAtomically(path string, data []byte) error {
	file, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
