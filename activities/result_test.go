package activities

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/spec"
)

func resultAt(url, sink string) *run.WaitTask {
	task := waitFor(url)
	task.Spec.Result, task.Spec.ResultSink, task.Request.Phase = ".href", sink, wait.PhaseResult
	return task
}

func TestALargeResultReachesEachKindOfSinkUnchanged(t *testing.T) {
	body := bytes.Repeat([]byte("\xff\xfe row\r\n"), 5<<20)
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/csv; charset=latin1")
		w.Header().Set("Content-Encoding", "gzip")
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		_, _ = packed.Write(body)
		_ = packed.Close()
	})
	folder := t.TempDir()
	try := workerWith(t, Config{Sinks: map[string]Sink{
		"file":    {File: filepath.Join(folder, "file")},
		"command": {Command: []string{"sh", "-c", `cat > "$0"`, filepath.Join(folder, "command")}},
		"func": {Func: func(_ context.Context, d Delivery) error {
			data, _ := io.ReadAll(d.Result)
			return os.WriteFile(filepath.Join(folder, "func"), data, 0o600)
		}},
	}})
	for _, name := range []string{"file", "command", "func"} {
		reply := try(resultAt(api, name))
		require.Equal(t, meter.Answered, reply.Result, reply.Cause)
		got, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(body, got), name)
	}
	assert.Contains(t, try(resultAt(api, "")).Cause, "result_sink")
}

func TestABrokenResultLeavesNothing(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "100")
		if r.URL.Path == "/error" {
			w.WriteHeader(http.StatusBadGateway)
		}
		_, _ = w.Write([]byte("half"))
		if r.URL.Path == "/stall" {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	})
	folder := t.TempDir()
	path := filepath.Join(folder, "rows")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	try := workerWith(t, Config{Sinks: map[string]Sink{"file": {File: path}, "command": {Command: []string{"rm", path}}}})
	for route, cause := range map[string]string{"/cut": "cut short", "/stall": "no answer within", "/error": "HTTP 502"} {
		for _, name := range []string{"file", "command"} {
			task := resultAt(api+route, name)
			if route == "/stall" {
				task.Spec.Poll.Timeout = spec.Duration(100 * time.Millisecond)
			}
			reply := try(task)
			assert.Equal(t, meter.Failed, reply.Result)
			assert.Contains(t, reply.Cause, cause)
		}
	}
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old", string(kept))
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestSinkFaultsNameTheSink(t *testing.T) {
	api := serve(t, func(http.ResponseWriter, *http.Request) {})
	try := workerWith(t, Config{Sinks: map[string]Sink{"import": {Command: []string{"false"}}}})
	refused := try(resultAt(api, "import"))
	assert.Equal(t, meter.Failed, refused.Result)
	assert.Contains(t, refused.Cause, `sink "import"`)
	assert.Nil(t, refused.Reading)

	firstPoll := resultAt(api, "imprt")
	firstPoll.Request.Phase = wait.PhasePoll
	unknown := try(firstPoll)
	assert.Equal(t, meter.Fatal, unknown.Result)
	assert.True(t, unknown.Unsent)
	assert.Contains(t, unknown.Cause, `did you mean "import"`)
}
