package pollkeeper

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Await runs a wait as a child of the calling workflow, and decodes its output into T.
//
// An outcome other than satisfied is an [*OutcomeError]. A satisfied wait whose output was left out,
// or does not fit T, gives its receipt and a plain error. The wait is cancelled when ctx is, or when the parent ends.
//
// The child runs on the caller's task queue, or on the one in ctx's child workflow options.
func Await[T any](ctx workflow.Context, wait spec.Wait) (T, spec.Receipt, error) {
	var output T
	var receipt spec.Receipt

	options := workflow.GetChildWorkflowOptions(ctx)
	options.WaitForCancellation = true
	options.ParentClosePolicy = enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL
	options.StaticSummary = wire.StaticSummary(wait)
	if wait.ID != "" {
		options.WorkflowID = wait.ID
	}
	err := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), wire.WaitWorkflow, wait).Get(ctx, &receipt)

	switch err = wire.RecoverReceipt(err, &receipt); {
	case err != nil:
		return output, receipt, translate(wait.ID, err)
	case receipt.Outcome != spec.Satisfied:
		return output, receipt, &OutcomeError{Receipt: receipt}
	case receipt.OutputOmitted:
		return output, receipt, fmt.Errorf("%s, but %s", receipt.Message, strings.Join(receipt.Warnings, "; "))
	case len(receipt.Output) == 0:
		return output, receipt, nil
	}
	if err := json.Unmarshal(receipt.Output, &output); err != nil {
		return output, receipt, fmt.Errorf("%s, but its output does not fit: %w", receipt.Message, err)
	}
	return output, receipt, nil
}
