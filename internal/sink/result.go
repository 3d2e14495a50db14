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
	spool   *os.File
	deliver func(context.Context, *os.File) error
	err     error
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
	return r.deliver(ctx, r.spool)
}

// Close removes the temporary file, whether or not it was committed.
func (r *Result) Close() {
	_ = r.spool.Close()
	_ = os.Remove(r.spool.Name())
}

// Spooled returns a Result that collects in a temporary file, and gives that to deliver.
func Spooled(deliver func(context.Context, *os.File) error) (*Result, error) {
	spool, err := os.CreateTemp("", "pollkeeper-result-*")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // On systems that can remove an open file, not even a crash then leaves it behind.
	return &Result{spool: spool, deliver: deliver}, nil
}

func (c *command) OpenResult(string) (*Result, error) {
	return Spooled(func(ctx context.Context, whole *os.File) error { return c.run(ctx, whole) })
}

func (f *file) OpenResult(wait string) (*Result, error) {
	path := f.path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := f.prepare(path); err != nil {
		return nil, err
	}
	folder := filepath.Dir(path)
	prefix := fmt.Sprintf(".pollkeeper-%.8x-", sha256.Sum256([]byte(path+"\x00"+wait)))
	removeLeftovers(folder, prefix)
	spool, err := os.CreateTemp(folder, prefix+"*.partial")
	if err != nil {
		return nil, err
	}
	return &Result{spool: spool, deliver: func(_ context.Context, whole *os.File) error { return replace(path, whole) }}, nil
}

// removeLeftovers clears what a killed worker had fetched for the same wait.
func removeLeftovers(folder, prefix string) {
	entries, _ := os.ReadDir(folder) // A folder need not be readable to be written to.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// replace moves whole to path, and keeps the permissions of the file that was there.
func replace(path string, whole *os.File) error {
	if old, err := os.Stat(path); err == nil {
		_ = whole.Chmod(old.Mode().Perm()) // Not every file system has permissions.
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
