package workflows_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
	"github.com/pollkeeper/pollkeeper/workflows"
)

// The suite starts activities by the wall clock, and they take the later of that and the workflow's
// time, so skipped time has to run ahead of it.
var epoch = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)

// reply is what the fake API does with one request.
type reply struct {
	status  int // 200 if unset
	body    string
	headers map[string]string
	err     error // a network error, in place of a response
	crash   bool  // the activity dies after the API got the request
}

// request is one that the fake API got.
type request struct {
	*http.Request
	index int
	at    time.Duration // since the start, in skipped time
}

// script gives the replies in turn, and then the last for ever.
func script(replies ...reply) func(request) reply {
	return func(r request) reply { return replies[min(r.index, len(replies)-1)] }
}

// harness runs the real workflows and activities in skipped time, against a fake API.
type harness struct {
	config    activities.Config
	runLength time.Duration // if set, continue-as-new is suggested this long into each run
	prepared  func()        // if set, it is called before each run, once env is that run's

	env   *testsuite.TestWorkflowEnvironment // of the current run
	runs  int
	store *store.Store // of the current run

	t      require.TestingT
	api    func(request) reply
	events []event

	mu       sync.Mutex
	requests []request
}

type event struct {
	at   time.Duration
	do   func()
	done bool
}

func newHarness(t require.TestingT, api func(request) reply) *harness {
	h := &harness{t: t, api: api}
	h.config.Transport = h
	return h
}

func (h *harness) RoundTrip(r *http.Request) (*http.Response, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	got := request{Request: r, index: len(h.requests), at: h.env.Now().Sub(epoch)}
	h.requests = append(h.requests, got)
	answer := h.api(got)
	if answer.crash {
		panic("the worker died")
	}
	if answer.err != nil {
		return nil, answer.err
	}
	header := http.Header{}
	for name, value := range answer.headers {
		header.Set(name, value)
	}
	return &http.Response{StatusCode: cmp.Or(answer.status, 200), Header: header, Body: io.NopCloser(strings.NewReader(answer.body)), Request: r}, nil
}

// at calls do that long after the start, in whichever run is current. Call it before run.
func (h *harness) at(at time.Duration, do func()) {
	h.events = append(h.events, event{at: at, do: do})
}

// run runs a YAML spec to its receipt.
func (h *harness) run(kind spec.Kind, source string) (receipt spec.Receipt) {
	require.NoError(h.t, h.execute(kind, h.input(kind, source)))
	require.NoError(h.t, h.env.GetWorkflowResult(&receipt))
	return receipt
}

// input returns a YAML spec as JSON, with poll.audit set so that every gap is a timer, which the suite skips.
func (h *harness) input(kind spec.Kind, source string) json.RawMessage {
	parsed, err := spec.ParseAs(kind, []byte(source))
	require.NoError(h.t, err)
	encoded, err := spec.Encode(parsed)
	require.NoError(h.t, err)
	var fields map[string]any
	require.NoError(h.t, json.Unmarshal(encoded, &fields))
	audit(fields)
	encoded, err = json.Marshal(fields)
	require.NoError(h.t, err)
	return encoded
}

func audit(fields map[string]any) {
	if members, isGroup := fields["waits"].(map[string]any); isGroup {
		for _, member := range members {
			audit(member.(map[string]any))
		}
		return
	}
	if fields["poll"] == nil {
		fields["poll"] = map[string]any{}
	}
	fields["poll"].(map[string]any)["audit"] = true
}

// execute runs a workflow, giving each continue-as-new's input to a new environment, and returns the last run's error.
func (h *harness) execute(kind spec.Kind, args ...any) error {
	for now := epoch; ; now = h.env.Now() {
		h.prepare(now)
		h.env.ExecuteWorkflow(wire.WorkflowOf(kind), args...)
		next, continues := errors.AsType[*workflow.ContinueAsNewError](h.env.GetWorkflowError())
		if !continues {
			return h.env.GetWorkflowError()
		}
		args = nil
		for _, payload := range next.Input.GetPayloads() {
			args = append(args, json.RawMessage(payload.GetData()))
		}
	}
}

// sharing passes the activities' store on to the workflows, as the plugin does.
type sharing struct {
	activities.Registry
	h *harness
}

func (s sharing) Share(_ func(), _ func(activities.Config) error, opened *store.Store) {
	s.h.store = opened
}

func (h *harness) prepare(now time.Time) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment().SetTestTimeout(time.Minute)
	env.SetStartTime(now)
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute}) // the race detector on a busy machine can take over 1 s
	_ = h.store.Close()
	require.NoError(h.t, activities.Register(sharing{env, h}, h.config))
	workflows.Register(store.Attach(env, h.store), workflows.Options{SearchAttributes: h.config.SearchAttributes})
	if h.runLength > 0 {
		env.RegisterDelayedCallback(func() { env.SetContinueAsNewSuggested(true) }, h.runLength)
	}
	for i := range h.events {
		if e := &h.events[i]; !e.done {
			env.RegisterDelayedCallback(func() { e.done = true; e.do() }, max(epoch.Add(e.at).Sub(now), time.Nanosecond))
		}
	}
	h.env = env
	h.runs++
	if h.prepared != nil {
		h.prepared()
	}
}

// status asks the current run for its status.
func (h *harness) status() (status spec.Status) {
	value, err := h.env.QueryWorkflow(wire.StatusQuery)
	require.NoError(h.t, err)
	require.NoError(h.t, value.Get(&status))
	return status
}

// seconds returns when each request came, to the nearest second.
func (h *harness) seconds() (seconds []int) {
	for _, r := range h.requests {
		seconds = append(seconds, int(r.at.Round(time.Second).Seconds()))
	}
	return seconds
}
