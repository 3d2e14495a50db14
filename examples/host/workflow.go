package main

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Export is what the workflow needs of a finished job.
type Export struct {
	File string `json:"file"`
	Rows int    `json:"rows"`
}

// ExportReport starts an export, waits for it, and says how it went.
func ExportReport(ctx workflow.Context, report string) (string, error) {
	// The key comes from the workflow, so every attempt of the activity sends the same one.
	info := workflow.GetInfo(ctx)
	key := info.WorkflowExecution.ID + "/" + info.FirstRunID

	var exporter *Exporter
	var jobURL string
	starting := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: 5 * time.Second, ScheduleToCloseTimeout: 10 * time.Minute})
	if err := workflow.ExecuteActivity(starting, exporter.StartExport, report, key).Get(ctx, &jobURL); err != nil {
		return "", err
	}

	export, _, err := pollkeeper.Await[Export](ctx, spec.Wait{
		Endpoint:   spec.Endpoint{URL: jobURL, Budget: spec.Budget{Time: spec.Duration(30 * time.Minute)}},
		State:      ".status",
		Pending:    []string{"queued", "running"},
		Success:    []string{"done"},
		Failure:    []string{"failed"},
		StallAfter: spec.Duration(10 * time.Minute),
		Detail:     ".error",
		Output:     "{file, rows}",
	})
	if ended, ok := errors.AsType[*pollkeeper.OutcomeError](err); ok {
		return unfinished(ended, jobURL)
	}
	if err != nil { // the spec is invalid, or the output does not decode into Export
		return "", err
	}
	return fmt.Sprintf("exported %d rows to %s", export.Rows, export.File), nil
}

// unfinished handles the other outcomes. Starting another job is safe only after target_failed, when this one is known to be over.
func unfinished(ended *pollkeeper.OutcomeError, jobURL string) (string, error) {
	switch receipt := ended.Receipt; receipt.Outcome {
	case spec.TargetFailed:
		return "", temporal.NewApplicationError(receipt.Message, "ExportFailed", receipt)
	case spec.BudgetExhausted:
		return "not finished in time; it may still finish at " + jobURL, nil
	case spec.HandedOff:
		return "someone should look at " + jobURL + ": " + receipt.Message, nil
	case spec.ObservationError:
		return "", temporal.NewNonRetryableApplicationError(receipt.Message, "ExportUnknown", nil, receipt)
	default: // spec.Cancelled, whose error ends this workflow as cancelled too
		return "", ended
	}
}
