package statedir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockTimeout = 15 * time.Second
	retryDelay  = 10 * time.Millisecond
)

// Owner gives the frontend address of the live process that owns dir. It waits
// while that process is starting or stopping. A missing directory has no owner.
func Owner(ctx context.Context, dir string) (address string, owned bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	for {
		address, owned, err = probe(ctx, dir)
		if err != nil {
			return "", owned, fmt.Errorf("state directory %s: %w", dir, err)
		}
		if !owned || address != "" {
			return address, owned, nil
		}
		select {
		case <-time.After(retryDelay):
		case <-ctx.Done():
			return "", true, fmt.Errorf("state directory %s: its owner is not listening yet: %w", dir, ctx.Err())
		}
	}
}

func probe(ctx context.Context, dir string) (address string, owned bool, err error) {
	lock := flock.New(filepath.Join(dir, ownerLock))
	if _, err := os.Stat(lock.Path()); errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	err = withGateLock(ctx, dir, func() error {
		free, err := lock.TryLock()
		if err != nil || free {
			return errors.Join(err, lock.Unlock())
		}
		owned = true
		data, err := os.ReadFile(filepath.Join(dir, addressFile))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		address = string(data)
		return err
	})
	return address, owned, err
}

// withGateLock runs step while no other process does. The only way to test the owner's lock is to take
// it. Without this second lock, a process that tests it could be mistaken for the owner, or could read
// a dead owner's address just after a new one took over.
func withGateLock(ctx context.Context, dir string, step func() error) error {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	gate := flock.New(filepath.Join(dir, gateLock))
	if _, err := gate.TryLockContext(ctx, retryDelay); err != nil {
		return fmt.Errorf("lock %s: %w", gateLock, err)
	}
	err := step()
	return errors.Join(err, gate.Unlock())
}
