package main

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Export is what the workflow needs of a finished job.
type Export struct {
	File string `json:"file"`
	Rows int    `json:"rows"`
}

// ExportReport starts an export, shows its progress, and says how it went. An export that takes too long is stopped.
func ExportReport(ctx workflow.Context, api, report string) (string, error) {
	job := pollkeeper.Start[Export](ctx, spec.Wait{
		Submit:   &spec.Submit{URL: api + "/exports?report=" + url.QueryEscape(report), IdempotencyHeader: "Idempotency-Key", PollURL: "$headers.location"},
		Abandon:  &spec.Abandon{Method: spec.MethodDelete},
		Endpoint: spec.Endpoint{Budget: spec.Budget{Time: spec.Duration(30 * time.Minute)}},
		State:    ".status",
		Success:  []string{"done"},
		Failure:  []string{"failed"},
		Progress: ".percent",
		Output:   "{file, rows}",
	})
	for seen := (spec.Observation{}); job.Changes().Receive(ctx, &seen); {
		workflow.GetLogger(ctx).Info("export", "state", seen.State, "percent", string(seen.Progress))
		workflow.SetCurrentDetails(ctx, fmt.Sprintf("%s: %s%%", seen.State, seen.Progress)) // for Temporal's Web UI, given a codec server
	}

	export, receipt, err := job.Get(ctx)
	if _, ended := errors.AsType[*pollkeeper.OutcomeError](err); ended && receipt.Outcome == spec.BudgetExhausted {
		return "not finished in time: " + receipt.Message, nil
	} else if err != nil { // a cancelled wait's error ends this workflow as cancelled too
		return "", err
	}
	return fmt.Sprintf("exported %d rows to %s", export.Rows, export.File), nil
}
