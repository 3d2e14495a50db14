package sink

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/spec"
)

const lockRetry = 2 * time.Millisecond

// File returns a sink that appends an event a line, and never one that the file already holds. The
// file is the only record, so any process can take over after a crash.
func File(path string) Sink { return &file{path: path, turn: make(chan struct{}, 1)} }

type file struct {
	path string
	turn chan struct{} // queues this process's writers, so that only one of them polls the lock
}

func (*file) IgnoresRepeats() bool { return true }

func (f *file) Deliver(ctx context.Context, watch string, events []spec.Event) error {
	return f.locked(ctx, func(out *os.File) error {
		size, err := mendEnd(out)
		if err != nil {
			return err
		}
		written, err := writtenIDs(ctx, newBackwards(out, size), watch, events[0].ID)
		if err != nil {
			return err
		}
		lines := make([]byte, 0, sizeOf(events))
		for _, event := range events {
			if !written[event.ID] {
				lines = inbox.AppendLine(lines, event)
			}
		}
		if size == 0 {
			syncFolder(filepath.Dir(f.path))
		}
		return appendWhole(out, size, lines)
	})
}

// appendWhole syncs even if data is empty: an earlier writer may have died before it did.
func appendWhole(out *os.File, size int64, data []byte) error {
	_, err := out.Write(data)
	if err == nil {
		err = out.Sync()
	}
	if err != nil {
		_ = out.Truncate(size) // if this fails too, the next writer mends the end
	}
	return err
}

// locked runs write with the file open for appending, and no other writer at work.
func (f *file) locked(ctx context.Context, write func(*os.File) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return fmt.Errorf("cannot lock %s: %w", f.path, ctx.Err())
	}
	for {
		if err := f.lockedOnce(ctx, write); !errors.Is(err, errRotated) {
			return err
		}
	}
}

var errRotated = errors.New("the file was replaced")

func (f *file) lockedOnce(ctx context.Context, write func(*os.File) error) error {
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name a file, or use a command sink", f.path)
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(lockPath(f.path), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, lockRetry); ctx.Err() != nil && err != nil {
		return fmt.Errorf("cannot lock %s: %w", f.path, err)
	} else if err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	out, err := os.OpenFile(f.path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = out.Close() }() // what matters was synced
	if err := stillInPlace(lock); err != nil {
		return err
	}
	return write(out)
}

// stillInPlace catches a rotation between taking the lock and opening the file.
func stillInPlace(lock *flock.Flock) error {
	held, err := lock.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(lock.Path())
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(held, named) {
		return errRotated
	}
	return err
}
