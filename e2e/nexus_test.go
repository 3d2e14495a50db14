package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	nexuspb "go.temporal.io/api/nexus/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

const nexusEndpoint = "polling"

// nexusScene is "pollkeeper dev --nexus", and a second namespace whose worker has no plugin.
type nexusScene struct {
	*stage
	caller client.Client
	// service is where the HTTP API takes Nexus requests, which a test can repeat or alter as a workflow cannot.
	service string
}

// called is what a calling workflow got.
type called struct {
	Build            build
	Receipt          spec.Receipt
	Error            string
	Outcome, Invalid bool
}

func calledWith(output build, receipt spec.Receipt, err error) (called, error) {
	got := called{Build: output, Receipt: receipt, Outcome: errors.As(err, new(*pollkeeper.OutcomeError)), Invalid: errors.Is(err, pollkeeper.ErrInvalid)}
	if err != nil {
		got.Error = err.Error()
	}
	return got, nil
}

func callWait(ctx workflow.Context, wait spec.Wait) (called, error) {
	return calledWith(pollkeeper.AwaitNexus[build](ctx, nexusEndpoint, wait))
}

func callGroup(ctx workflow.Context, group spec.Group) (called, error) {
	receipt, err := pollkeeper.AwaitGroupNexus(ctx, nexusEndpoint, group)
	return calledWith(build{}, receipt, err)
}

func newNexusScene(t *testing.T) *nexusScene {
	ports := unusedPorts(t, 3)
	launch(t, "dev", "--nexus", "--port", ports[0], "--ui-port", ports[1], "--http-port", ports[2])
	dial := func(namespace string) client.Client {
		c, err := client.NewLazyClient(client.Options{HostPort: "127.0.0.1:" + ports[0], Namespace: namespace, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
		require.NoError(t, err)
		t.Cleanup(c.Close)
		return c
	}
	handler := dial(client.DefaultNamespace)
	s := &nexusScene{stage: newStage(t), caller: dial("callers")}
	s.Client = pollkeeper.NewClient(handler, pollkeeper.ClientOptions{})
	require.Eventually(t, func() bool { served, _ := s.HasWorker(s.ctx); return served }, patience, 50*time.Millisecond)

	_, err := handler.WorkflowService().RegisterNamespace(s.ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace: "callers", WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	})
	require.NoError(t, err)
	target := &nexuspb.EndpointTarget_Worker{Namespace: client.DefaultNamespace, TaskQueue: pollkeeper.DefaultTaskQueue}
	created, err := handler.OperatorService().CreateNexusEndpoint(s.ctx, &operatorservice.CreateNexusEndpointRequest{Spec: &nexuspb.EndpointSpec{
		Name: nexusEndpoint, Target: &nexuspb.EndpointTarget{Variant: &nexuspb.EndpointTarget_Worker_{Worker: target}},
	}})
	require.NoError(t, err)
	s.service = fmt.Sprintf("http://127.0.0.1:%s/nexus/endpoints/%s/services/pollkeeper", ports[2], created.GetEndpoint().GetId())
	require.Eventually(t, func() bool { // the server's caches learn of both in their own time
		_, err := s.caller.CountWorkflow(s.ctx, &workflowservice.CountWorkflowExecutionsRequest{})
		status, _ := s.post(t, "/wait", nil, `{}`)
		return err == nil && status == http.StatusBadRequest
	}, patience, 50*time.Millisecond)

	w := worker.New(s.caller, s.queue, worker.Options{})
	w.RegisterWorkflow(callWait)
	w.RegisterWorkflow(callGroup)
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
	return s
}

func (s *nexusScene) call(t *testing.T, caller any, run spec.Spec) client.WorkflowRun {
	t.Helper()
	calling, err := s.caller.ExecuteWorkflow(s.ctx, client.StartWorkflowOptions{TaskQueue: s.queue}, caller, run)
	require.NoError(t, err)
	return calling
}

func (s *nexusScene) got(t *testing.T, calling client.WorkflowRun) (got called) {
	t.Helper()
	require.NoError(t, calling.Get(s.ctx, &got))
	return got
}

func (s *nexusScene) post(t *testing.T, path string, headers map[string]string, body string) (status int, reply string) {
	t.Helper()
	request, err := http.NewRequestWithContext(s.ctx, http.MethodPost, s.service+path, bytes.NewBufferString(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	read, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(read)
}

func TestNexus(t *testing.T) {
	t.Parallel()
	s := newNexusScene(t)
	for name, test := range map[string]func(*testing.T){
		"a wait gives its output":                s.givesOutput,
		"a failed job is an outcome error":       s.givesOutcomeError,
		"a group gives its members":              s.runsGroup,
		"a bad spec is refused, and not retried": s.refusesBadSpecs,
		"a cancel reaches the run":               s.cancels,
		"a request sent again starts no new run": s.startsOnce,
		"a caller cannot reach an unrelated run": s.keepsOtherRunsApart,
	} {
		t.Run(name, test)
	}
}

func (s *nexusScene) givesOutput(t *testing.T) {
	wait := jobWait(newAPI(t, state("running"), body(`{"status": "done", "build": {"number": 9007199254740993, "artifact": "app.tgz"}}`)).url)
	wait.Output = ".build"

	got := s.got(t, s.call(t, callWait, wait))

	require.Empty(t, got.Error)
	assert.Equal(t, build{Number: 1<<53 + 1, Artifact: "app.tgz"}, got.Build)
	assert.Equal(t, got.Receipt, s.result(got.Receipt.ID), "the run is in the service's namespace")
}

func (s *nexusScene) givesOutcomeError(t *testing.T) {
	for _, failWorkflow := range []bool{false, true} {
		wait := jobWait(newAPI(t, state("failed")).url)
		wait.FailWorkflow = failWorkflow

		got := s.got(t, s.call(t, callWait, wait))

		assert.True(t, got.Outcome, "fail_workflow: %t: %s", failWorkflow, got.Error)
		requireEnding(t, got.Receipt, spec.TargetFailed, spec.ReasonState)
	}
}

func (s *nexusScene) runsGroup(t *testing.T) {
	url := newAPI(t, state("done")).url

	got := s.got(t, s.call(t, callGroup, spec.Group{Waits: map[string]spec.Wait{"db": jobWait(url), "cache": jobWait(url)}}))

	require.Empty(t, got.Error)
	assert.Len(t, got.Receipt.Members, 2)
	assert.Equal(t, spec.Satisfied, got.Receipt.Members["db"].Outcome)
}

func (s *nexusScene) refusesBadSpecs(t *testing.T) {
	got := s.got(t, s.call(t, callWait, jobWait("not a URL")))
	assert.True(t, got.Invalid, got.Error)
	assert.Contains(t, got.Error, "url: ")

	for input, want := range map[string]string{
		`{"url": "http://127.0.0.1:1", "sucess": ["done"]}`: "success",
		`{"url": "http://127.0.0.1:1", "kind": "watch"}`:    "must be a wait",
		`null`: "expected fields",
	} {
		status, reply := s.post(t, "/wait", nil, input)
		assert.Equal(t, http.StatusBadRequest, status, reply)
		assert.Contains(t, reply, want)
	}
}

func (s *nexusScene) cancels(t *testing.T) {
	gate := newGate()
	calling := s.call(t, callWait, jobWait(newAPI(t, gate.before(state("done"))).url))
	receive(t, gate.reached)

	require.NoError(t, s.caller.CancelWorkflow(s.ctx, calling.GetID(), ""))

	got := s.got(t, calling)
	assert.True(t, got.Outcome, got.Error)
	requireEnding(t, got.Receipt, spec.Cancelled, spec.ReasonRequested)
}

func (s *nexusScene) startsOnce(t *testing.T) {
	gate := newGate()
	job := newAPI(t, gate.before(state("done")))
	input, err := spec.Encode(jobWait(job.url))
	require.NoError(t, err)
	start := func(requestID string) (runID string) {
		status, reply := s.post(t, "/wait", map[string]string{"Nexus-Request-Id": requestID}, string(input))
		require.Equal(t, http.StatusCreated, status, reply)
		var operation struct{ Token, WID string }
		require.NoError(t, json.Unmarshal([]byte(reply), &operation))
		token, err := base64.RawURLEncoding.DecodeString(operation.Token)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(token, &operation))
		return operation.WID
	}

	id := start("first")
	assert.Equal(t, id, start("first"), "while it runs")
	gate.open()
	receipt := s.result(id)
	assert.Equal(t, id, start("first"), "after it has ended")
	assert.Equal(t, receipt, s.result(id))
	assert.Equal(t, 1, job.requests())

	other := start("second")
	assert.NotEqual(t, id, other, "another request with the same spec")
	s.result(other)
}

func (s *nexusScene) keepsOtherRunsApart(t *testing.T) {
	gate := newGate()
	private := jobWait(newAPI(t, gate.before(state("done"))).url)
	private.ID = "private"
	s.start(private)

	got := s.got(t, s.call(t, callWait, private))
	assert.True(t, got.Invalid, got.Error)
	assert.Contains(t, got.Error, "id: ")

	token := base64.RawURLEncoding.EncodeToString([]byte(`{"t": 1, "ns": "default", "wid": "private"}`))
	status, reply := s.post(t, "/wait/cancel", map[string]string{"Nexus-Operation-Token": token}, "")
	assert.Equal(t, http.StatusNotFound, status, reply)
	assert.Contains(t, reply, "no operation has this token")

	gate.open()
	assert.Equal(t, spec.Satisfied, s.result("private").Outcome)
}
