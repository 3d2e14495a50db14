package sink

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/spec"
)

func numbered(watch, epoch string, first, last int) (events []spec.Event) {
	for n := first; n <= last; n++ {
		events = append(events, spec.Event{
			ID: fmt.Sprintf("%s-%d", epoch, n), Watch: watch, Key: fmt.Sprint(n), Change: spec.ChangeNew,
			SeenAt: time.Unix(1e9, 0).UTC(), Item: fmt.Appendf(nil, `{"id":%d,"title":"An ordinary item"}`, n),
		})
	}
	return events
}

func linesOf(batches ...[]spec.Event) string {
	var lines []byte
	for _, events := range batches {
		for _, event := range events {
			lines = inbox.AppendLine(lines, event)
		}
	}
	return string(lines)
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// after returns what a file that held before holds once events are delivered.
func after(t *testing.T, before string, events []spec.Event) string {
	path := filepath.Join(t.TempDir(), "events")
	require.NoError(t, os.WriteFile(path, []byte(before), 0o600))
	require.NoError(t, File(path).Deliver(t.Context(), events[0].Watch, events))
	return read(t, path)
}

func TestFileRecoversFromAWriteCutAtAnyByte(t *testing.T) {
	earlier, batch := linesOf(numbered("w", "a", 1, 1)), numbered("w", "a", 2, 3)
	whole := earlier + linesOf(batch)
	for cut := len(earlier); cut <= len(whole); cut++ {
		require.Equal(t, whole, after(t, whole[:cut], batch), "cut at %d", cut)
	}
}

func TestFileAddsOnlyWhatItLacks(t *testing.T) {
	const w = `w "é"`
	long := numbered(w, "a", 1, 2)
	long[0].Item = []byte(`"` + strings.Repeat("x", 1<<20) + `"`)
	for name, c := range map[string]struct {
		before       string
		batch, added []spec.Event
	}{
		"a batch that has grown":     {linesOf(numbered(w, "a", 1, 4)), numbered(w, "a", 3, 6), numbered(w, "a", 5, 6)},
		"a late repeat":              {linesOf(numbered(w, "a", 1, 4), numbered(w, "b", 5, 900)), numbered(w, "a", 2, 3), nil},
		"behind another watch":       {linesOf(numbered(w, "a", 1, 6), numbered(w+"2", "b", 1, 900)), numbered(w, "a", 5, 7), numbered(w, "a", 7, 7)},
		"a fresh start":              {linesOf(numbered(w, "a", 1, 4)), numbered(w, "b", 1, 2), numbered(w, "b", 1, 2)},
		"a fresh start, repeated":    {linesOf(numbered(w, "a", 1, 4), numbered(w, "b", 1, 1)), numbered(w, "b", 1, 2), numbered(w, "b", 2, 2)},
		"a very long line":           {linesOf(long), long, nil},
		"behind someone else's text": {linesOf(numbered(w, "a", 1, 2)) + "\nnote\n", numbered(w, "a", 2, 3), numbered(w, "a", 3, 3)},
	} {
		assert.Equal(t, c.before+linesOf(c.added), after(t, c.before, c.batch), name)
	}
}

func TestFileKeepsALastLineThatIsNotOurs(t *testing.T) {
	batch := numbered("w", "a", 1, 1)
	for _, text := range []string{"notes", `{"id":"7"}`, `{"id":"7","name":"half`} {
		assert.Equal(t, text+"\n"+linesOf(batch), after(t, text, batch))
	}
}

func TestFileIsCreatedAndRotated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "folder", "events")
	sink := File(path)
	require.NoError(t, sink.Deliver(t.Context(), "w", numbered("w", "a", 1, 2)))
	require.NoError(t, os.Rename(path, path+".1"))
	require.NoError(t, sink.Deliver(t.Context(), "w", numbered("w", "a", 3, 4)))
	assert.Equal(t, linesOf(numbered("w", "a", 1, 2)), read(t, path+".1"))
	assert.Equal(t, linesOf(numbered("w", "a", 3, 4)), read(t, path))
	assert.ErrorContains(t, File(filepath.Dir(path)).Deliver(t.Context(), "w", numbered("w", "a", 1, 1)), "not a regular file")
}

func TestFileWaitsForItsLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events")
	lock := flock.New(lockPath(path))
	require.NoError(t, lock.Lock())
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	assert.ErrorContains(t, File(path).Deliver(ctx, "w", numbered("w", "a", 1, 1)), "cannot lock")
	require.NoError(t, lock.Unlock())
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.bytes += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestTheUsualScanReadsOnlyTheEnd(t *testing.T) {
	data := []byte(linesOf(numbered("w", "a", 1, 5000)))
	in := &countingReader{ReaderAt: bytes.NewReader(data)}
	written, err := writtenIDs(t.Context(), newReverseReader(in, int64(len(data))), "w", spec.Event{ID: "b-5001"})
	require.NoError(t, err)
	assert.Empty(t, written)
	assert.Equal(t, firstChunk, in.bytes)
}

func BenchmarkFileBatchOf1000(b *testing.B) {
	sink := File(filepath.Join(b.TempDir(), "events"))
	for n := 0; b.Loop(); n += 1000 {
		b.StopTimer()
		events := numbered("w", "a", n+1, n+1000)
		b.StartTimer()
		require.NoError(b, sink.Deliver(b.Context(), "w", events))
	}
}
