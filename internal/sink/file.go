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
	"golang.org/x/sync/semaphore"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/spec"
)

const lockRetry = 2 * time.Millisecond

// File returns a sink that appends each event as a line, but never one that the file already holds. The
// file is the only record, so any process can take over after a crash.
func File(path string) Sink { return &file{path: path, writer: semaphore.NewWeighted(1)} }

type file struct {
	path   string
	writer *semaphore.Weighted // It queues this process's writers, so that only one of them polls the file's lock.
}

func (*file) IgnoresRepeats() bool { return true }

func (f *file) Deliver(ctx context.Context, watch string, events []spec.Event) error {
	return f.locked(ctx, func(out *os.File, size int64) error {
		written, err := writtenIDs(ctx, newReverseReader(out, size), watch, events[0])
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

func (f *file) Poke(ctx context.Context, poke spec.Poke) error {
	return f.locked(ctx, func(out *os.File, size int64) error {
		return appendWhole(out, size, append(PokeEnvelope(poke, time.Now()), '\n'))
	})
}

// appendWhole writes all of data or none. It syncs even if data is empty, since an earlier writer may have died before its sync.
func appendWhole(out *os.File, size int64, data []byte) error {
	_, err := out.Write(data)
	if err == nil {
		err = out.Sync()
	}
	if err != nil {
		_ = out.Truncate(size) // If this fails too, the next writer repairs the end.
	}
	return err
}

// locked runs write while no other writer is at work. The file is open for appending and ends in a whole line.
func (f *file) locked(ctx context.Context, write func(out *os.File, size int64) error) error {
	ctx, cancel := context.WithTimeout(ctx, TimeLimit)
	defer cancel()
	if err := f.writer.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("cannot lock %s: %w", f.path, err)
	}
	defer f.writer.Release(1)
	for {
		if err := f.lockedOnce(ctx, write); !errors.Is(err, errRotated) {
			return err
		}
	}
}

var errRotated = errors.New("the file was replaced")

func (f *file) lockedOnce(ctx context.Context, write func(out *os.File, size int64) error) error {
	if err := f.prepare(f.path); err != nil {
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
	defer func() { _ = out.Close() }() // The data was synced already.
	if err := stillInPlace(lock); err != nil {
		return err
	}
	size, err := repairEnd(out)
	if err != nil {
		return err
	}
	return write(out, size)
}

// prepare creates the folder of path, and refuses a path that names something other than a file.
func (f *file) prepare(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name a file, or use a command sink", f.path)
	}
	return os.MkdirAll(filepath.Dir(path), 0o700)
}

// stillInPlace catches a rotation between taking the lock and opening the file.
func stillInPlace(lock *flock.Flock) error {
	locked, err := lock.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(lock.Path())
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(locked, named) {
		return errRotated
	}
	return err
}
