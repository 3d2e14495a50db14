package statedir

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const schema = "0.11/0.1"

func mustAcquire(t *testing.T, path string) *Dir {
	t.Helper()
	dir, err := Acquire(t.Context(), path, schema)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, dir.Release()) })
	return dir
}

func TestNewDirectoryIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a", "b")
	dir := mustAcquire(t, path)
	for name, want := range map[string]os.FileMode{path: 0o700, dir.Database(): 0o600} {
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
}

func TestUnusableDirectoryIsRefusedUntouched(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{formatFile, `{"version":2,"sqlite_schema":{}}`, "newer Pollkeeper"},
		{formatFile, `{"version":1,"sqlite_schema":"0.9/0.1"}`, `has schema "0.9/0.1"`},
		{formatFile, `{"vers`, "damaged"},
		{databaseFile, "someone's data", "no format.json"},
	} {
		path := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(path, c.file), []byte(c.content), 0o600))
		_, err := Acquire(t.Context(), path, schema)
		require.ErrorContains(t, err, c.want)
		entries, err := os.ReadDir(path)
		require.NoError(t, err)
		assert.Len(t, entries, 1)
		content, err := os.ReadFile(filepath.Join(path, c.file))
		require.NoError(t, err)
		assert.Equal(t, c.content, string(content))
	}
}

func TestMissingDirectoryHasNoOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing")
	_, owned, err := Owner(t.Context(), path)
	require.NoError(t, err)
	assert.False(t, owned)
	assert.NoDirExists(t, path)
}

func TestOwnerIgnoresADeadAddressAndWaitsForTheNewOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := t.TempDir()
		killed := mustAcquire(t, path)
		require.NoError(t, killed.Publish("127.0.0.1:1"))
		require.NoError(t, killed.lock.Unlock())
		_, owned, err := Owner(t.Context(), path)
		require.NoError(t, err)
		assert.False(t, owned)

		starting := mustAcquire(t, path)
		found := make(chan string)
		go func() {
			address, _, err := Owner(t.Context(), path)
			assert.NoError(t, err)
			found <- address
		}()
		synctest.Wait()
		require.NoError(t, starting.Publish("127.0.0.1:2"))
		assert.Equal(t, "127.0.0.1:2", <-found)
	})
}

func TestProbingNeverMakesAcquireFail(t *testing.T) {
	path := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	var prober sync.WaitGroup
	defer prober.Wait()
	defer cancel()
	prober.Go(func() {
		for ctx.Err() == nil {
			_, _, _ = Owner(ctx, path)
		}
	})
	for range 50 {
		dir, err := Acquire(t.Context(), path, schema)
		require.NoError(t, err)
		require.NoError(t, dir.Release())
	}
}
