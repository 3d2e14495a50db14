package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// fleet is the watches that apply was given.
type fleet struct {
	watches []spec.Watch
	// files has each watch's file by its ID.
	files map[string]string
}

// readFleet returns every fault, each with its file. All watches must have the labels.
func (a *app) readFleet(ctx context.Context, paths []string, labels map[string]string) (fleet, []error) {
	var files []string
	var faults []error
	for _, path := range paths {
		found, err := specFiles(path)
		if err != nil {
			faults = append(faults, err)
		}
		files = append(files, found...)
	}
	if len(files) == 0 && len(faults) == 0 {
		faults = append(faults, fmt.Errorf("no *.yaml, *.yml or *.json file is in %s", strings.Join(paths, ", ")))
	}
	listed := fleet{files: map[string]string{}}
	for i, file := range files {
		if slices.Contains(files[:i], file) {
			continue
		}
		run, err := a.readSpec(ctx, file)
		if err == nil {
			err = listed.add(file, run, labels)
		}
		if err != nil {
			faults = append(faults, err)
		}
	}
	return listed, faults
}

func (f *fleet) add(file string, run spec.Spec, labels map[string]string) error {
	watch, ok := run.(spec.Watch)
	if !ok {
		return fmt.Errorf(`%s: apply takes only watches, and this is a %s; start it with "run"`, file, run.Kind())
	}
	id := wire.IDOf(watch)
	if other, taken := f.files[id]; taken {
		return fmt.Errorf("%s: %s has the ID %q too; give each watch its own id", file, other, id)
	}
	f.watches, f.files[id] = append(f.watches, watch), file
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if value, has := watch.Labels[name]; !has || value != labels[name] {
			return fmt.Errorf("%s: labels: %s=%s is missing, so --prune could never cancel this watch", file, name, labels[name])
		}
	}
	return nil
}

// specFiles returns path itself, unless it is a directory. Links are followed, as a watch that was
// passed over would be pruned; the system refuses a loop of them.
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
