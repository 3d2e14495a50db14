package input

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ReadSpec reads the spec in a file, or in stdin if path is "-". It gives up when ctx ends, because a terminal or a pipe may
// never send anything.
func ReadSpec(ctx context.Context, stdin io.Reader, path string) (spec.Spec, error) {
	var run spec.Spec
	done := make(chan error, 1)
	go func() {
		var err error
		run, err = parseFile(stdin, path)
		done <- err
	}()
	select {
	case err := <-done:
		return run, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func parseFile(stdin io.Reader, path string) (spec.Spec, error) {
	name, source := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, exit.Usagef("%w", err)
		}
		defer func() { _ = file.Close() }()
		name, source = path, file
	}
	data, err := io.ReadAll(io.LimitReader(source, document.MaxSpecFileBytes+1))
	if err != nil {
		return nil, exit.Usagef("%w", err)
	}
	run, err := spec.Parse(data)
	if err != nil {
		return nil, exit.Usagef("%s: %w", name, err)
	}
	return run, nil
}

// Fleet is the watches that "apply" was given.
type Fleet struct {
	Watches []spec.Watch
	// Files has the name of each watch's file, by the watch's ID.
	Files map[string]string
}

// ReadFleet reads the watches in files and directories, each of which must have the labels and pass checkNames.
// It returns every problem that it finds, each with its file's name.
func ReadFleet(ctx context.Context, stdin io.Reader, paths []string, labels map[string]string, checkNames NameCheck) (Fleet, []error) {
	var files []string
	var problems []error
	for _, path := range paths {
		found, err := specFiles(path)
		if err != nil {
			problems = append(problems, err)
		}
		files = append(files, found...)
	}
	if len(files) == 0 && len(problems) == 0 {
		problems = append(problems, fmt.Errorf("no *.yaml, *.yml or *.json file is in %s", strings.Join(paths, ", ")))
	}
	listed := Fleet{Files: map[string]string{}}
	for i, file := range files {
		if slices.Contains(files[:i], file) {
			continue
		}
		run, err := ReadSpec(ctx, stdin, file)
		if err == nil {
			err = listed.add(file, run, labels)
		}
		if err != nil {
			problems = append(problems, err)
		} else if err := checkNames(run); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", file, err))
		}
	}
	return listed, problems
}

func (f *Fleet) add(file string, run spec.Spec, labels map[string]string) error {
	watch, ok := run.(spec.Watch)
	if !ok {
		return fmt.Errorf(`%s: apply takes only watches, and this is a %s; start it with "run"`, file, run.Kind())
	}
	id := wire.IDOf(watch)
	if other, taken := f.Files[id]; taken {
		return fmt.Errorf("%s: %s has the ID %q too; give each watch its own id", file, other, id)
	}
	f.Watches, f.Files[id] = append(f.Watches, watch), file
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if value, has := watch.Labels[name]; !has || value != labels[name] {
			return fmt.Errorf("%s: labels: %s=%s is missing, so --prune could never cancel this watch", file, name, labels[name])
		}
	}
	return nil
}

// specFiles returns the spec files under a directory, or path itself if it is none. It follows links, because a watch that was
// skipped would be pruned. The operating system refuses a loop of links.
func specFiles(path string) (files []string, _ error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{filepath.Clean(path)}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		child := filepath.Join(path, entry.Name())
		info, err := os.Stat(child)
		if err != nil {
			return nil, err
		}
		if info.IsDir() || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(child))) {
			found, err := specFiles(child)
			if err != nil {
				return nil, err
			}
			files = append(files, found...)
		}
	}
	return files, nil
}
