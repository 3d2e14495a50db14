package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStateDirectoryFromANewerVersionIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(writeFile(t, "format.json", `{"version": 999, "layout": "unheard of"}`))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "temporal.db"), []byte("not for this build"), 0o600))
	before := snapshotFolder(t, dir)
	api := newAPI(t, code(200))

	for _, args := range [][]string{{"wait", api.url}, {"watch", api.url}, {"list"}, {"cancel", "some-id"}} {
		refused := launch(t, append(args, "--state", dir)...).exits(1)
		assert.Contains(t, refused.stderr.String(), "a newer Pollkeeper wrote it (format 999", args)
		assert.Equal(t, before, snapshotFolder(t, dir), args)
	}
}

// snapshotFolder returns the mode, time and content of a folder and of each file in it.
func snapshotFolder(t *testing.T, dir string) map[string][]any {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	snapshot := map[string][]any{}
	for _, path := range append(paths, dir) {
		info, err := os.Stat(path)
		require.NoError(t, err)
		content, _ := os.ReadFile(path) // a folder has none
		snapshot[path] = []any{info.Mode(), info.ModTime(), string(content)}
	}
	return snapshot
}
