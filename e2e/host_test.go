package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/engine"
	"github.com/pollkeeper/pollkeeper/spec"
)

// exportAPI makes one job for each idempotency key. It never answers the first POST.
type exportAPI struct {
	created, finish gate

	mu   sync.Mutex
	keys []string // of every POST
}

func (a *exportAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		select {
		case <-a.finish.opened:
			body(`{"status": "done", "percent": 100, "file": "sales.csv", "rows": 3}`)(w, r)
		default:
			state("running")(w, r)
		}
		return
	}
	key := r.Header.Get("Idempotency-Key")
	a.mu.Lock()
	a.keys = append(a.keys, key)
	posts, job := len(a.keys), slices.Index(a.keys, key)
	a.mu.Unlock()
	w.Header().Set("Location", fmt.Sprint("/exports/", job))
	if posts == 1 {
		a.created.before(code(http.StatusAccepted))(w, r)
	}
}

func TestAHostKilledDuringItsSubmitCreatesOneJob(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "host")
	output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, module+"/examples/host").CombinedOutput()
	require.NoError(t, err, string(output))

	// A server of its own, since other tests list runs without the host's codec.
	s := newStage(t)
	server, err := engine.Start(s.ctx, engine.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Stop() })
	exports := &exportAPI{created: newGate(), finish: newGate()}
	vendor := httptest.NewServer(exports)
	t.Cleanup(vendor.Close)
	launchHost := func() *process {
		p := &process{t: t, cmd: exec.CommandContext(s.ctx, binary, "-address", server.Address(), "-api", vendor.URL, "sales")}
		p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
		require.NoError(t, p.cmd.Start())
		return p
	}

	first := launchHost()
	receive(t, exports.created.reached)
	require.NoError(t, first.cmd.Process.Kill())
	first.exits(-1)
	second := launchHost()

	codec := converter.NewCodecDataConverter(converter.GetDefaultDataConverter(), converter.NewZlibCodec(converter.ZlibCodecOptions{AlwaysEncode: true}))
	temporal := dial(t, client.Options{HostPort: server.Address(), DataConverter: codec})
	s.Client = pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{DataConverter: codec})

	var listed []spec.Summary
	require.Eventually(t, func() bool {
		listed, err = s.List(s.ctx, pollkeeper.ListOptions{})
		return err != nil || len(listed) == 1 && listed[0].State == "running"
	}, patience, 100*time.Millisecond)
	require.NoError(t, err)
	status, err := s.Status(s.ctx, listed[0].ID)
	require.NoError(t, err)
	assert.Equal(t, "running", status.Last.State)
	assert.Contains(t, status.Job.URL, "/exports/0")
	_, err = pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{}).Status(s.ctx, listed[0].ID)
	require.ErrorContains(t, err, "data converter", "the memo went through the host's codec")

	exports.finish.open()
	assert.Equal(t, "exported 3 rows to sales.csv\n", second.exits(0).stdout.String())
	requireEnding(t, s.result(listed[0].ID), spec.Satisfied, spec.ReasonState)
	assert.True(t, bytes.Contains(second.stderr.Bytes(), []byte(`"msg":"state changed","service":"reports"`)), "the wait uses the host's logger:\n%s", &second.stderr)
	assert.Contains(t, second.stderr.String(), `"state":"done","percent":"100"`, "the host shows progress")

	exports.mu.Lock()
	defer exports.mu.Unlock()
	assert.GreaterOrEqual(t, len(exports.keys), 2, "the start was repeated")
	assert.Len(t, slices.Compact(exports.keys), 1, "jobs created")
}
