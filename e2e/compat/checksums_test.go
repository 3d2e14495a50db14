package compat

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// checksums lists the files as sha256sum does.
func checksums(t *testing.T, dir fs.FS) (lines []string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(dir, path)
		lines = append(lines, fmt.Sprintf("%x  %s", sha256.Sum256(content), path))
		return err
	}))
	return lines
}

func TestAnyChangeToSavedDataIsABreak(t *testing.T) {
	one, two := &fstest.MapFile{Data: []byte("1")}, &fstest.MapFile{Data: []byte("2")}
	saved := checksums(t, fstest.MapFS{"a": one, "state/b": two})
	assert.Empty(t, changed(saved, checksums(t, fstest.MapFS{"a": one, "state/b": two})))
	for name, dir := range map[string]fstest.MapFS{
		"edited":  {"a": one, "state/b": one},
		"removed": {"a": one},
		"renamed": {"a": one, "state/c": two},
		"added":   {"a": one, "state/b": two, "c": two},
	} {
		assert.NotEmpty(t, changed(saved, checksums(t, dir)), name)
	}
}
