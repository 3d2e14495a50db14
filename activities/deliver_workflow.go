package activities

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

type workflowStarter interface {
	ExecuteWorkflow(ctx context.Context, options client.StartWorkflowOptions, workflow any, args ...any) (client.WorkflowRun, error)
}

// startWorkflows starts one workflow for each event, in order. Temporal refuses an ID that it has seen.
func startWorkflows(ctx context.Context, starter workflowStarter, target spec.Target, ownQueue string, events []spec.Event) wire.SendResult {
	ctx, cancel := context.WithTimeout(ctx, sendFor)
	defer cancel()
	deadline, _ := ctx.Deadline()
	for i, event := range events {
		err := startOnce(ctx, starter, target, ownQueue, event.ID, event)
		if err == nil {
			continue
		}
		var result wire.SendResult
		if size := wire.StoredSize(event); isTooLarge(err, size) {
			result = tooLarge(event, size)
		} else if outOfTime := ctx.Err() != nil || !time.Now().Before(deadline); i == 0 || !outOfTime {
			result = refusal("cannot start workflow %q for event %s: %v", target.Workflow, event.ID, err)
		}
		result.Delivered, result.Idempotent = i, true
		return result
	}
	return wire.SendResult{Delivered: len(events), Idempotent: true}
}

// tooLarge refuses an event that no workflow can be given.
func tooLarge(event spec.Event, size int) wire.SendResult {
	result := refusal("event %s %s; a webhook, a sink or the inbox can take it", event.ID, wire.OverLimit(size))
	result.Final, result.Refused.Rejected = true, 1
	return result
}

// isTooLarge reports whether Temporal refused a start for the size of its input. The size alone does not
// decide, because a codec changes it and a server may allow more.
func isTooLarge(err error, size int) bool {
	if invalid, ok := errors.AsType[*serviceerror.InvalidArgument](err); ok {
		return size > wire.MaxPayloadBytes || strings.Contains(invalid.Message, "size exceeds limit")
	}
	// A message over 4 MiB gets gRPC's own error. Temporal's throttling is a serviceerror, which has no such code.
	return status.Code(err) == codes.ResourceExhausted
}

// startOnce starts the target's workflow, unless its ID has been started before.
func startOnce[Input spec.Event | spec.Poke](ctx context.Context, starter workflowStarter, target spec.Target, ownQueue, id string, input Input) error {
	_, err := starter.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:                    id,
		TaskQueue:             cmp.Or(target.TaskQueue, ownQueue),
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,

		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, target.Workflow, input)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return nil
	}
	return err
}
