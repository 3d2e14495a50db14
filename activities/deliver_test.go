package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/testsuite"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/reject"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const exactItem = `{"n":12345678901234567890.10,"html":"<a>&"}`

func threeEvents() inbox.Batch {
	var records []inbox.Record
	for _, key := range []string{"a", "b", "c"} {
		records = append(records, inbox.Record{Key: []byte(key), Item: []byte(exactItem)})
	}
	return inbox.Batch{Epoch: "e", First: 1, Count: 3, Records: inbox.PackRecords(records)}
}

var firstOfThree = reject.Offer{Event: "e-1", Key: "a"}

// deliverTo runs the activity with three events.
func deliverTo(t *testing.T, config Config, target spec.Target, batch int) wire.SendResult {
	return deliverThree(t, config, wire.DeliverInput{Target: target, Batch: batch})
}

func deliverThree(t *testing.T, config Config, in wire.DeliverInput) (result wire.SendResult) {
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	require.NoError(t, Register(env, config))
	in.Events, in.Batch, in.Timeout = threeEvents(), cmp.Or(in.Batch, 3), time.Minute
	value, err := env.ExecuteActivity(wire.DeliverActivity, in)
	require.NoError(t, err)
	require.NoError(t, value.Get(&result))
	return result
}

func TestLoadedSinksStartFromTheConfigsFolder(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"config.yaml": "sinks:\n  archive: {file: out/events}\n  run: {command: [./take]}",
		"take":        "#!/bin/sh\ncat > \"$0.json\"\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o700))
	}
	config, err := LoadConfig(filepath.Join(folder, "config.yaml"))
	require.NoError(t, err)
	for range 2 {
		assert.Equal(t, wire.SendResult{Delivered: 3, Idempotent: true}, deliverTo(t, config, spec.Target{Sink: "archive"}, 2))
	}
	assert.Equal(t, wire.SendResult{Delivered: 2}, deliverTo(t, config, spec.Target{Sink: "run"}, 2))
	for name, want := range map[string]int{"out/events": 3, "take.json": 2} {
		data, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		assert.Equal(t, want, strings.Count(string(data), exactItem), name)
	}
}

func TestFuncSinks(t *testing.T) {
	var got Delivery
	config := Config{Sinks: map[string]Sink{
		"takes":  {Func: func(_ context.Context, d Delivery) error { got = d; return nil }},
		"panics": {Func: func(context.Context, Delivery) error { panic("boom") }},
		"fails": {Func: func(context.Context, Delivery) error {
			return errors.New("Post \"https://u:p@a.test/in?key=1\":\nEOF")
		}},
	}}
	for name, want := range map[string]wire.SendResult{
		"takes":  {Delivered: 2},
		"panics": {Refusal: `sink "panics": its function panicked: boom`},
		"fails":  {Refusal: `sink "fails": Post "https://a.test/in": EOF`},
		"taeks":  {Refusal: `the worker's config has no sink "taeks"; did you mean "takes"?`},
	} {
		if want.Refusal != "" {
			want.Refused = firstOfThree
		}
		assert.Equal(t, want, deliverTo(t, config, spec.Target{Sink: name}, 2))
	}
	require.Len(t, got.Events, 2)
	assert.Equal(t, "default-test-workflow-id", got.Watch)
	assert.Equal(t, "e-2", got.Events[1].ID)
}

func TestSinkFaultsNameTheFieldAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"{}":                      "exactly one of file and command",
		"{file: a, command: [b]}": "exactly one of file and command",
		"{command: ['']}":         "sinks.a.command",
		"{fiel: a}":               `"file"`,
	} {
		_, err := parseConfig([]byte("sinks:\n  a: " + text))
		assert.ErrorContains(t, err, want, text)
		assert.ErrorContains(t, err, "line 2", text)
	}
}

type starterFunc func(options client.StartWorkflowOptions, workflow any, args []any) error

func (f starterFunc) ExecuteWorkflow(_ context.Context, options client.StartWorkflowOptions, workflow any, args ...any) (client.WorkflowRun, error) {
	return nil, f(options, workflow, args)
}

func TestWorkflowsStartInOrderUntilOneFails(t *testing.T) {
	events, err := threeEvents().Events("w", 0)
	require.NoError(t, err)
	var started []string
	answers := map[string]error{"e-1": serviceerror.NewWorkflowExecutionAlreadyStarted("", "", ""), "e-3": errors.New("busy")}
	starter := starterFunc(func(options client.StartWorkflowOptions, workflow any, args []any) error {
		assert.Equal(t, enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE, options.WorkflowIDReusePolicy)
		assert.Equal(t, []any{events[len(started)%3]}, args)
		started = append(started, fmt.Sprint(workflow, " ", options.ID, " ", options.TaskQueue))
		return answers[options.ID]
	})
	assert.Equal(t, wire.SendResult{Delivered: 2, Idempotent: true, Refusal: `cannot start workflow "Act" for event e-3: busy`},
		startWorkflows(t.Context(), starter, spec.Target{Workflow: "Act"}, "own", events))
	delete(answers, "e-3")
	assert.Equal(t, wire.SendResult{Delivered: 3, Idempotent: true},
		startWorkflows(t.Context(), starter, spec.Target{Workflow: "Act", TaskQueue: "q"}, "own", events))
	assert.Equal(t, []string{"Act e-1 own", "Act e-2 own", "Act e-3 own", "Act e-1 q", "Act e-2 q", "Act e-3 q"}, started)
}

func TestOnlyARefusalForSizeIsFinal(t *testing.T) {
	events, err := threeEvents().Events("w", 0)
	require.NoError(t, err)
	for answer, final := range map[error]bool{
		serviceerror.NewInvalidArgument("Blob data size exceeds limit."):                        true,
		status.Error(codes.ResourceExhausted, "grpc: received message larger than max"):         true,
		serviceerror.NewInvalidArgument("WorkflowType length exceeds limit."):                   false,
		serviceerror.NewResourceExhausted(enums.RESOURCE_EXHAUSTED_CAUSE_RPS_LIMIT, "too fast"): false,
	} {
		starter := starterFunc(func(client.StartWorkflowOptions, any, []any) error { return answer })
		assert.Equal(t, final, startWorkflows(t.Context(), starter, spec.Target{Workflow: "Act"}, "own", events).Final, answer)
	}
}

func TestWorkflowsReportProgressWhenStopped(t *testing.T) {
	events, err := threeEvents().Events("w", 0)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	starter := starterFunc(func(client.StartWorkflowOptions, any, []any) error {
		defer cancel()
		return ctx.Err()
	})
	target := spec.Target{Workflow: "Act"}
	assert.Equal(t, wire.SendResult{Delivered: 1, Idempotent: true}, startWorkflows(ctx, starter, target, "own", events))
	assert.NotEmpty(t, startWorkflows(ctx, starter, target, "own", events).Refusal, "with no progress, the watch must back off")
}
