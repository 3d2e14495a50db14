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
	return outputOf[T](ctx, wait.ID, startChild(ctx, wait))
}

// AwaitGroup runs a group as a child of the calling workflow, as [Await] runs a wait. An outcome other than satisfied is
// an [*OutcomeError]. Either way the receipt's Members has each wait's receipt, with its output as JSON.
func AwaitGroup(ctx workflow.Context, group spec.Group) (spec.Receipt, error) {
	return receiptOf(ctx, group.ID, startChild(ctx, group))
}

// startChild starts a run that ends with the calling one. Hosts replay this command, so it must not change.
func startChild(ctx workflow.Context, s spec.Spec) workflow.ChildWorkflowFuture {
	return workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, childOptions(ctx, s)), wire.WorkflowOf(s.Kind()), s)
}

func childOptions(ctx workflow.Context, s spec.Spec) workflow.ChildWorkflowOptions {
	options := workflow.GetChildWorkflowOptions(ctx)
	options.WaitForCancellation = true
	options.ParentClosePolicy = enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL
	options.StaticSummary = wire.StaticSummary(s)
	if id := s.Metadata().ID; id != "" {
		options.WorkflowID = id
	}
	return options
}

// receiptOf waits for a run's result. The error is nil only if the run was satisfied.
func receiptOf(ctx workflow.Context, id string, result workflow.Future) (receipt spec.Receipt, _ error) {
	err := result.Get(ctx, &receipt)
	if err = wire.RecoverReceipt(err, &receipt); err != nil {
		return receipt, translate(id, err)
	}
	if receipt.Outcome != spec.Satisfied {
		return receipt, &OutcomeError{Receipt: receipt}
	}
	return receipt, nil
}

func outputOf[T any](ctx workflow.Context, id string, result workflow.Future) (output T, _ spec.Receipt, _ error) {
	receipt, err := receiptOf(ctx, id, result)
	switch {
	case err != nil:
		return output, receipt, err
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
