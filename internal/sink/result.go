package sink

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Result collects a wait's result on disk, so that its sink gets all of it or nothing.
type Result struct {
	spool    *os.File
	handOver func(context.Context, *os.File) error
	err      error
}

// Write implements io.Writer.
func (r *Result) Write(p []byte) (n int, err error) {
	if n, err = r.spool.Write(p); err != nil {
		r.err = err
	}
	return n, err
}

// Err returns the error of a Write that failed, or nil.
func (r *Result) Err() error { return r.err }

// Commit hands what was written to the sink.
func (r *Result) Commit(ctx context.Context) error {
	if r.err != nil {
		return r.err
	}
	if _, err := r.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return r.handOver(ctx, r.spool)
}

// Close removes the spool, committed or not.
func (r *Result) Close() {
	_ = r.spool.Close()
	_ = os.Remove(r.spool.Name())
}

func spooled(handOver func(context.Context, *os.File) error) (*Result, error) {
	spool, err := os.CreateTemp("", "pollkeeper-result-*")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // where an open file can lose its name, not even a crash leaves it behind
	return &Result{spool: spool, handOver: handOver}, nil
}

func (c *command) OpenResult(string) (*Result, error) {
	return spooled(func(ctx context.Context, whole *os.File) error { return c.run(ctx, whole) })
}

// OpenResult implements Sink.
func (f Func) OpenResult(wait string) (*Result, error) {
	return spooled(func(ctx context.Context, whole *os.File) error {
		return f.call(ctx, Delivery{Wait: wait, Result: whole})
	})
}

func (f *file) OpenResult(wait string) (*Result, error) {
	path := f.path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; name a file, or use a command sink", f.path)
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	prefix := fmt.Sprintf(".pollkeeper-%.8x-", sha256.Sum256([]byte(path+"\x00"+wait)))
	removeLeftovers(folder, prefix)
	spool, err := os.CreateTemp(folder, prefix+"*.partial")
	if err != nil {
		return nil, err
	}
	return &Result{spool: spool, handOver: func(_ context.Context, whole *os.File) error { return replace(path, whole) }}, nil
}

// removeLeftovers clears what a killed worker had fetched for the same wait.
func removeLeftovers(folder, prefix string) {
	entries, _ := os.ReadDir(folder) // a folder need not be readable to be written to
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// replace puts whole in the place of path, with its permissions.
func replace(path string, whole *os.File) error {
	if old, err := os.Stat(path); err == nil {
		_ = whole.Chmod(old.Mode().Perm()) // not every file system has them
	}
	if err := whole.Sync(); err != nil {
		return err
	}
	if err := whole.Close(); err != nil {
		return err
	}
	if err := os.Rename(whole.Name(), path); err != nil {
		return err
	}
	syncFolder(filepath.Dir(path))
	return nil
}
