package credential

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// tokenFile is the locked file of a refresh token.
type tokenFile struct {
	path string // It holds no symlink, so that a rename replaces the file and not a link to it.
	lock *flock.Flock
}

// lockTokenFile waits for other processes that use the file. The lock is a file of its own, since a rename replaces the token's.
func lockTokenFile(ctx context.Context, path string) (*tokenFile, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, &Error{Message: fmt.Sprintf("cannot read the refresh token's file %s: %v", path, err)}
	}
	lock := flock.New(target + ".lock")
	switch _, err := lock.TryLockContext(ctx, 20*time.Millisecond); {
	case err == nil:
		return &tokenFile{target, lock}, nil
	case ctx.Err() != nil:
		return nil, &Error{Message: "another process holds " + lock.Path(), Outage: true}
	default:
		return nil, &Error{Message: "the refresh token's folder must be writable: " + err.Error()}
	}
}

func (f *tokenFile) unlock() { _ = f.lock.Unlock() }

func (f *tokenFile) read(ctx context.Context) (string, error) {
	token, err := File(f.path).Read(ctx, "")
	return strings.TrimSpace(token), err
}

// replace durably puts token in place of old. It leaves alone a token that someone has put there since.
func (f *tokenFile) replace(ctx context.Context, old, token string) error {
	if now, err := f.read(ctx); err == nil && (now != old || now == token) {
		return nil
	}
	folder := filepath.Dir(f.path)
	temp, err := os.CreateTemp(folder, "."+filepath.Base(f.path)+"-*") // Its mode is 0600.
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.WriteString(token + "\n")
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), f.path); err != nil || runtime.GOOS == "windows" { // Windows cannot sync a folder.
		return err
	}
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
