package e2e

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

type build struct {
	Number   int64  `json:"number"`
	Artifact string `json:"artifact"`
}

type awaited struct {
	Build build
	// Refused is the receipt in an OutcomeError.
	Refused *spec.Receipt
}

// hostWorkflow handles a failed job, and returns any other error, as a host would.
func hostWorkflow(ctx workflow.Context, wait spec.Wait) (awaited, error) {
	output, _, err := pollkeeper.Await[build](ctx, wait)
	if outcome, ok := errors.AsType[*pollkeeper.OutcomeError](err); ok && outcome.Receipt.Outcome == spec.TargetFailed {
		return awaited{Refused: &outcome.Receipt}, nil
	}
	return awaited{Build: output}, err
}

func startHost(t *testing.T, wait spec.Wait) (*stage, client.WorkflowRun) {
	t.Helper()
	s := newStage(t).withWorker(pollkeeper.Config{}, hostWorkflow)
	wait.ID = s.queue
	host, err := shared.temporal.ExecuteWorkflow(s.ctx, client.StartWorkflowOptions{TaskQueue: s.queue}, hostWorkflow, wait)
	require.NoError(t, err)
	return s, host
}

func TestAwaitDecodesTheOutput(t *testing.T) {
	t.Parallel()
	done := body(`{"status": "done", "build": {"number": 9007199254740993, "artifact": "app.tgz"}}`)
	wait := jobWait(newAPI(t, state("running"), done).url)
	wait.Output = ".build"
	s, host := startHost(t, wait)

	var got awaited
	require.NoError(t, host.Get(s.ctx, &got))
	assert.Equal(t, awaited{Build: build{Number: 1<<53 + 1, Artifact: "app.tgz"}}, got, "a float64 would round the number")
}

func TestAwaitGivesAnOutcomeError(t *testing.T) {
	t.Parallel()
	for name, failWorkflow := range map[string]bool{"by default": false, "under fail_workflow": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wait := jobWait(newAPI(t, body(`{"status": "failed", "error": "3 tests failed"}`)).url)
			wait.Detail, wait.FailWorkflow = ".error", failWorkflow
			s, host := startHost(t, wait)

			var got awaited
			require.NoError(t, host.Get(s.ctx, &got))
			require.NotNil(t, got.Refused)
			requireEnding(t, *got.Refused, spec.TargetFailed, spec.ReasonState)
			assert.Contains(t, got.Refused.Message, "3 tests failed")
		})
	}
}

func TestCancellingTheParentCancelsTheWait(t *testing.T) {
	t.Parallel()
	gate := newGate()
	s, host := startHost(t, jobWait(newAPI(t, gate.before(state("done"))).url))
	receive(t, gate.reached)

	require.NoError(t, shared.temporal.CancelWorkflow(s.ctx, host.GetID(), ""))

	err := host.Get(s.ctx, nil)
	assert.True(t, temporal.IsCanceledError(err), "the parent ended with %v", err)
	receipt, err := s.Receipt(s.ctx, s.queue)
	require.NoError(t, err, "the parent waits for the receipt")
	requireEnding(t, receipt, spec.Cancelled, spec.ReasonRequested)
}

func TestAWaitWhoseParentIsTerminatedStillGivesAReceipt(t *testing.T) {
	t.Parallel()
	gate := newGate()
	s, host := startHost(t, jobWait(newAPI(t, gate.before(state("done"))).url))
	receive(t, gate.reached)

	require.NoError(t, shared.temporal.TerminateWorkflow(s.ctx, host.GetID(), "", "test"))

	requireEnding(t, s.result(s.queue), spec.Cancelled, spec.ReasonRequested)
}
