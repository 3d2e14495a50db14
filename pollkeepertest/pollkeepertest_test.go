package pollkeepertest_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/pollkeepertest"
	"github.com/pollkeeper/pollkeeper/spec"
)

type awaited struct {
	build   Build
	receipt spec.Receipt
	err     error
}

func buildWait(id string) spec.Wait {
	return spec.Wait{Meta: spec.Meta{ID: id}, Endpoint: spec.Endpoint{URL: "https://ci.test/" + id}, State: ".s", Success: []string{"done"}, Output: "."}
}

func awaitEach(t *testing.T, waits []spec.Wait, receipts ...spec.Receipt) (results []awaited, seen []spec.Wait) {
	t.Helper()
	env := newEnvironment()
	stub := pollkeepertest.Stub(env, receipts[0], receipts[1:]...)
	env.ExecuteWorkflow(func(ctx workflow.Context) error {
		for _, wait := range waits {
			build, receipt, err := pollkeeper.Await[Build](ctx, wait)
			results = append(results, awaited{build, receipt, err})
		}
		return nil
	})
	require.NoError(t, env.GetWorkflowError())
	return results, stub.Waits()
}

func TestReceiptsComeInTurnAndTheLastRepeats(t *testing.T) {
	waits := []spec.Wait{buildWait("a"), buildWait("b"), buildWait("c"), buildWait("d")}
	waits[1].FailWorkflow = true
	stalled := pollkeepertest.Ended(spec.HandedOff, spec.ReasonStalled)
	results, seen := awaitEach(t, waits, stalled, stalled, pollkeepertest.Satisfied(Build{"x"}))

	assert.Equal(t, waits, seen)
	for i, result := range results[:2] {
		ended, ok := errors.AsType[*pollkeeper.OutcomeError](result.err)
		require.True(t, ok, result.err)
		assert.Equal(t, spec.ReasonStalled, ended.Receipt.Reason)
		assert.Equal(t, waits[i].ID, ended.Receipt.ID)
	}
	for _, result := range results[2:] {
		require.NoError(t, result.err)
		assert.Equal(t, Build{"x"}, result.build)
	}
}

func TestAStubRefusesWhatCouldNotWorkForReal(t *testing.T) {
	for field, spoil := range map[string]func(*spec.Wait){
		"state":   func(w *spec.Wait) { w.State = ".s |" },
		"success": func(w *spec.Wait) { w.Success = nil },
		"output":  func(w *spec.Wait) { w.Output = "" },
	} {
		wait := buildWait("a")
		spoil(&wait)
		results, seen := awaitEach(t, []spec.Wait{wait}, pollkeepertest.Satisfied(Build{"x"}))
		require.ErrorIs(t, results[0].err, pollkeeper.ErrInvalid, field)
		assert.ErrorContains(t, results[0].err, field+":")
		assert.Empty(t, seen)
	}
}

func TestAHealthCheckNeedsNoOutput(t *testing.T) {
	results, _ := awaitEach(t, []spec.Wait{{Endpoint: spec.Endpoint{URL: "https://db.test/healthz"}}}, pollkeepertest.Satisfied(nil))
	require.NoError(t, results[0].err)
	assert.Equal(t, spec.Satisfied, results[0].receipt.Outcome)
}
