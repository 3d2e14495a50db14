package engine_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/engine"
	"github.com/pollkeeper/pollkeeper/internal/engine/statedir"
)

const taskQueue = "test"

func echoSignal(ctx workflow.Context) (word string, err error) {
	workflow.GetSignalChannel(ctx, "word").Receive(ctx, &word)
	return word, workflow.Sleep(ctx, 10*time.Millisecond)
}

func start(t *testing.T, o engine.Options) (*engine.Engine, client.Client) {
	t.Helper()
	e, err := engine.Start(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Stop()) })
	c, err := client.Dial(client.Options{HostPort: e.Address(), Logger: sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return e, c
}

func begin(t *testing.T, c client.Client, id string, attributes ...temporal.SearchAttributeUpdate) {
	t.Helper()
	_, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{
		ID: id, TaskQueue: taskQueue, TypedSearchAttributes: temporal.NewSearchAttributes(attributes...),
	}, echoSignal)
	require.NoError(t, err)
}

func finish(t *testing.T, c client.Client, id string) {
	t.Helper()
	w := worker.New(c, taskQueue, worker.Options{})
	w.RegisterWorkflow(echoSignal)
	require.NoError(t, w.Start())
	defer w.Stop()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, c.SignalWorkflow(ctx, id, "", "word", "hello"))
	var word string
	require.NoError(t, c.GetWorkflow(ctx, id, "").Get(ctx, &word))
	assert.Equal(t, "hello", word)
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestEnginesInMemoryAreSeparate(t *testing.T) {
	_, first := start(t, engine.Options{})
	_, second := start(t, engine.Options{})
	begin(t, first, "one")
	finish(t, first, "one")
	_, err := second.DescribeWorkflowExecution(t.Context(), "one", "")
	assert.ErrorContains(t, err, "not found")
}

func TestRestartKeepsAWorkflowAndAddsSearchAttributes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my state?mode=ro #1 %41")
	e, c := start(t, engine.Options{Dir: dir, SearchAttributes: []string{"Old"}})
	begin(t, c, "kept", temporal.NewSearchAttributeKeyKeyword("Old").ValueSet("a"))
	require.NoError(t, e.Stop())

	_, c = start(t, engine.Options{Dir: dir, SearchAttributes: []string{"New"}})
	begin(t, c, "added", temporal.NewSearchAttributeKeyKeyword("New").ValueSet("b"))
	finish(t, c, "kept")
	assert.FileExists(t, filepath.Join(dir, "temporal.db-wal"))
	assert.Eventually(t, func() bool {
		count, err := c.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{Query: "Old = 'a' OR New = 'b'"})
		return err == nil && count.Count == 2
	}, time.Minute, 20*time.Millisecond)

	ns, err := c.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
	require.NoError(t, err)
	assert.Greater(t, ns.Config.WorkflowExecutionRetentionTtl.AsDuration(), 365*24*time.Hour)
}

func TestSecondOwnerIsRefused(t *testing.T) {
	dir := t.TempDir()
	e, _ := start(t, engine.Options{Dir: dir})
	_, err := engine.Start(t.Context(), engine.Options{Dir: dir, Address: e.Address()})
	require.ErrorIs(t, err, statedir.ErrOwned)

	address, owned, err := statedir.Owner(t.Context(), dir)
	require.NoError(t, err)
	assert.True(t, owned)
	assert.Equal(t, e.Address(), address)
}

func TestNewerDirectoryIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "format.json"), []byte(`{"version":99}`), 0o600))
	_, err := engine.Start(t.Context(), engine.Options{Dir: dir})
	require.ErrorContains(t, err, "newer Pollkeeper")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestBadOptionsAreRefusedAndFreeTheDirectory(t *testing.T) {
	taken := listen(t).Addr().String()
	for want, o := range map[string]engine.Options{
		"engine address " + taken + ": already in use": {Address: taken},
		"web UI address " + taken + ": already in use": {UIAddress: taken},
		"want host:port":       {Address: "7233"},
		"port other than 0":    {UIAddress: "localhost:0"},
		"reserved by Temporal": {SearchAttributes: []string{"WorkflowId"}},
		"at most 10 Keyword":   {SearchAttributes: []string{"A", "B", "C", "D", "E", "F", "G", "H", "I", "J", "K"}},
	} {
		o.Dir = t.TempDir()
		_, err := engine.Start(t.Context(), o)
		require.ErrorContains(t, err, want)
		_, owned, err := statedir.Owner(t.Context(), o.Dir)
		require.NoError(t, err)
		assert.False(t, owned, want)
	}
}

func TestWebUIShowsWorkflows(t *testing.T) {
	listener := listen(t)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())
	e, c := start(t, engine.Options{UIAddress: address})
	begin(t, c, "shown")
	for path, want := range map[string]string{
		"/": "<html",
		"/api/v1/namespaces/default/workflows/shown": "WORKFLOW_EXECUTION_STATUS_RUNNING",
	} {
		response, err := http.Get("http://" + address + path)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Contains(t, string(body), want)
	}
	require.NoError(t, e.Stop())
	_, err := net.Dial("tcp", address)
	assert.Error(t, err)
}
