package activities

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// maxFetchBytes bounds the events that go into a subscriber's history at a time, unless one alone is larger.
const maxFetchBytes = 256 << 10

// fetched returns the first events to the workflow that asked, as many as fit.
func fetched(events []spec.Event) wire.SendResult {
	size := 0
	for i, event := range events {
		if size += wire.StoredSize(event); i > 0 && size > maxFetchBytes {
			return wire.SendResult{Events: events[:i]}
		} else if size > wire.MaxPayloadBytes {
			return tooLarge(event, size)
		}
	}
	return wire.SendResult{Events: events}
}

// hostEnd fails for as long as a workflow, or a run that it has continued as, is running.
func hostEnd(ctx context.Context, host wire.Host) error {
	described, err := activity.GetClient(ctx).DescribeWorkflowExecution(ctx, host.ID, "")
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return nil
	} else if err != nil {
		return err
	}
	if run := described.GetWorkflowExecutionInfo(); run.GetFirstRunId() == host.FirstRunID && isOpen(run.GetStatus()) {
		return stillRunning(host.ID)
	}
	return nil
}

// watchEnd fails for as long as a watch is running, and then returns its receipt.
func watchEnd(ctx context.Context, id string) (receipt spec.Receipt, _ error) {
	temporalClient := activity.GetClient(ctx)
	described, err := temporalClient.DescribeWorkflowExecution(ctx, id, "")
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return receipt, temporal.NewNonRetryableApplicationError(fmt.Sprintf("the watch %q has ended, and Temporal no longer has its receipt", id), "", nil)
	} else if err != nil {
		return receipt, err
	}
	run := described.GetWorkflowExecutionInfo()
	switch {
	case run.GetType().GetName() != wire.WatchWorkflow || run.GetParentExecution().GetWorkflowId() != activity.GetInfo(ctx).WorkflowExecution.ID:
		return receipt, wire.Conflict(id)
	case isOpen(run.GetStatus()):
		return receipt, stillRunning(id)
	}
	err = temporalClient.GetWorkflow(ctx, id, run.GetExecution().GetRunId()).Get(ctx, &receipt)
	err = wire.RecoverReceipt(err, &receipt)
	if _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); ended {
		return receipt, temporal.NewNonRetryableApplicationError(fmt.Sprintf("the watch %q ended with no receipt", id), "", errors.Unwrap(err))
	}
	return receipt, err
}

func isOpen(status enums.WorkflowExecutionStatus) bool {
	return status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING || status == enums.WORKFLOW_EXECUTION_STATUS_PAUSED ||
		status == enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW
}

func stillRunning(id string) error {
	return temporal.NewApplicationErrorWithOptions(fmt.Sprintf("%q is still running", id), wire.RetryError, temporal.ApplicationErrorOptions{
		Category: temporal.ApplicationErrorCategoryBenign,
	})
}
