package main

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/pollkeeper/pollkeeper/pollkeepertest"
	"github.com/pollkeeper/pollkeeper/spec"
)

const jobURL = "https://exports.example.com/exports/7"

func newEnvironment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	return suite.NewTestWorkflowEnvironment().SetDataConverter(dataConverter())
}

func exportWith(t *testing.T, receipt spec.Receipt) (result string, err error) {
	env := newEnvironment()
	env.OnActivity(new(Exporter).StartExport, mock.Anything, "sales", mock.Anything).Return(jobURL, nil)
	stub := pollkeepertest.Stub(env, receipt)

	env.ExecuteWorkflow(ExportReport, "sales")

	require.Len(t, stub.Waits(), 1)
	assert.Equal(t, jobURL, stub.Waits()[0].URL)
	err = env.GetWorkflowResult(&result)
	return result, err
}

func TestOutcomesThatGiveAResult(t *testing.T) {
	for want, receipt := range map[string]spec.Receipt{
		"exported 3 rows to sales.csv": pollkeepertest.Satisfied(Export{File: "sales.csv", Rows: 3}),
		"not finished in time":         pollkeepertest.Ended(spec.BudgetExhausted, spec.ReasonDeadline),
		"someone should look":          pollkeepertest.Ended(spec.HandedOff, spec.ReasonStalled),
	} {
		result, err := exportWith(t, receipt)
		require.NoError(t, err)
		assert.Contains(t, result, want)
	}
}

func TestOutcomesThatFailTheWorkflow(t *testing.T) {
	for want, receipt := range map[string]spec.Receipt{
		"ExportFailed":        pollkeepertest.Ended(spec.TargetFailed, spec.ReasonState),
		"ExportUnknown":       pollkeepertest.Ended(spec.ObservationError, spec.ReasonDisappeared),
		"output does not fit": pollkeepertest.Satisfied(map[string]string{"rows": "many"}),
	} {
		_, err := exportWith(t, receipt)
		assert.ErrorContains(t, err, want)
	}
}

func TestACancelledWaitCancelsTheWorkflow(t *testing.T) {
	_, err := exportWith(t, pollkeepertest.Ended(spec.Cancelled, spec.ReasonRequested))
	assert.True(t, temporal.IsCanceledError(err), err)
}

func TestEveryAttemptToStartSendsTheSameKey(t *testing.T) {
	keys := make(chan string, 10)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("Idempotency-Key")
		w.Header().Set("Location", "/exports/7")
		if len(keys) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer api.Close()
	env := newEnvironment()
	env.RegisterActivity(&Exporter{API: api.URL})
	pollkeepertest.Stub(env, pollkeepertest.Satisfied(Export{}))

	env.ExecuteWorkflow(ExportReport, "sales")

	require.NoError(t, env.GetWorkflowError())
	require.Len(t, keys, 2)
	first := <-keys
	assert.NotEmpty(t, first)
	assert.Equal(t, first, <-keys)
}
