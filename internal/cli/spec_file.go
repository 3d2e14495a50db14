package cli

import (
	"context"
	"io"
	"os"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/spec"
)

// readSpec gives up when ctx ends, as a terminal or a pipe may never send anything.
func (a *app) readSpec(ctx context.Context, path string) (spec.Spec, error) {
	var run spec.Spec
	done := make(chan error, 1)
	go func() {
		var err error
		run, err = a.parseFile(path)
		done <- err
	}()
	select {
	case err := <-done:
		return run, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (a *app) parseFile(path string) (spec.Spec, error) {
	name, source := "standard input", a.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, usagef("%w", err)
		}
		defer func() { _ = file.Close() }()
		name, source = path, file
	}
	data, err := io.ReadAll(io.LimitReader(source, document.MaxSpecFileBytes+1))
	if err != nil {
		return nil, usagef("%w", err)
	}
	run, err := spec.Parse(data)
	if err != nil {
		return nil, usagef("%s: %w", name, err)
	}
	return run, nil
}
