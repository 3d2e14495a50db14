//go:build linux || darwin

package engine_test

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper/internal/engine"
)

// limitFiles stands in for a full disk: no file of this process may grow past size.
func limitFiles(t *testing.T, size int64) (lift func()) {
	var before syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(size), Max: before.Max}))
	lift = func() { assert.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)) }
	t.Cleanup(lift)
	return lift
}

func TestAFullDiskIsNamedAndOutlasted(t *testing.T) {
	dir, warnings := t.TempDir(), make(chan string, 10)
	_, c := start(t, engine.Options{Dir: dir, Warn: func(message string) { warnings <- message }})
	begin(t, c, "kept")
	log, err := os.Stat(filepath.Join(dir, "temporal.db-wal"))
	require.NoError(t, err)

	lift := limitFiles(t, log.Size())
	go func() {
		for i := range 5 { // each needs room, and is meant to fail
			_, _ = c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: strconv.Itoa(i), TaskQueue: "other"}, echoSignal)
		}
	}()
	select {
	case warning := <-warnings:
		assert.Contains(t, warning, "the disk that holds the state directory "+dir)
	case <-time.After(time.Minute):
		require.FailNow(t, "no warning came")
	}

	lift()
	finish(t, c, "kept")
}

func TestAStartOnAFullDiskNamesIt(t *testing.T) {
	dir := t.TempDir()
	limitFiles(t, 128<<10)
	_, err := engine.Start(t.Context(), engine.Options{Dir: dir})
	assert.ErrorContains(t, err, "the disk that holds the state directory "+dir)
}
