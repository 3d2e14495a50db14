package main

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/pollkeeper/pollkeeper/pollkeepertest"
	"github.com/pollkeeper/pollkeeper/spec"
)

func exportWith(receipt spec.Receipt, observations ...spec.Observation) (result, logged string, err error) {
	var suite testsuite.WorkflowTestSuite
	var logs strings.Builder
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.NewTextHandler(&logs, nil))))
	env := suite.NewTestWorkflowEnvironment().SetDataConverter(dataConverter())
	pollkeepertest.New(env).Wait("https://exports.example.com/exports?report=sales", receipt).Observing(observations...)

	env.ExecuteWorkflow(ExportReport, "https://exports.example.com", "sales")

	err = env.GetWorkflowResult(&result)
	return result, logs.String(), err
}

func TestAnExportShowsItsProgress(t *testing.T) {
	result, logged, err := exportWith(pollkeepertest.Satisfied(Export{File: "sales.csv", Rows: 3}), spec.Observation{State: "running", Progress: []byte("40")})
	require.NoError(t, err)
	assert.Equal(t, "exported 3 rows to sales.csv", result)
	assert.Contains(t, logged, "state=running percent=40")
}

func TestASlowExportIsNoFailure(t *testing.T) {
	result, _, err := exportWith(pollkeepertest.Ended(spec.BudgetExhausted, spec.ReasonDeadline))
	require.NoError(t, err)
	assert.Contains(t, result, "not finished in time")
}

func TestAFailedExportFailsTheWorkflow(t *testing.T) {
	_, _, err := exportWith(pollkeepertest.Ended(spec.TargetFailed, spec.ReasonState))
	assert.ErrorContains(t, err, "target_failed")
}

func TestACancelledWaitCancelsTheWorkflow(t *testing.T) {
	_, _, err := exportWith(pollkeepertest.Ended(spec.Cancelled, spec.ReasonRequested))
	assert.True(t, temporal.IsCanceledError(err), err)
}
