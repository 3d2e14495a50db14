package pollkeeper

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// update sends a workflow update to a run, and tries again while the run is too busy for it. Every update is safe to apply twice.
func update[T any](ctx context.Context, c *Client, id, name string, args ...any) (result T, err error) {
	for delay := 10 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		handle, err := c.temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
			WorkflowID: id, UpdateName: name, Args: args, WaitForStage: client.WorkflowUpdateStageCompleted,
		})
		if err == nil {
			err = handle.Get(ctx, &result)
		}
		if _, closed := errors.AsType[*serviceerror.NotFound](err); closed {
			if found, err := c.describe(ctx, id); err != nil {
				return result, err
			} else if !found.memo.Running {
				return result, mark(ErrEnded, "%q has ended", id)
			}
		} else if !isBusy(err) {
			return result, translate(id, err)
		}
		if times.Sleep(ctx, delay) != nil {
			if refusal, ok := errors.AsType[*temporal.ApplicationError](err); ok {
				err = mark(err, "%s", refusal.Message())
			}
			return result, fmt.Errorf("%w: %w", err, ctx.Err())
		}
	}
}

// checkUpdateSize refuses an update's input that is too large after the host's converter and codec have encoded it. The
// server does not check this, and an oversized input fails every workflow task that answers it.
func (c *Client) checkUpdateSize(ctx context.Context, id, what string, input any) error {
	payloads, err := c.workflowConverter(ctx, id).ToPayloads(input)
	if err != nil {
		return mark(ErrInvalid, "%s cannot be encoded: %v", what, err)
	}
	if size := payloads.Size(); size > wire.MaxPayloadBytes {
		return mark(ErrInvalid, "%s %s; send less of it", what, wire.OverLimit(size))
	}
	return nil
}

func isBusy(err error) bool {
	failure, refused := errors.AsType[*temporal.ApplicationError](err)
	_, throttled := errors.AsType[*serviceerror.ResourceExhausted](err)
	_, notReady := errors.AsType[*serviceerror.WorkflowNotReady](err)
	return refused && failure.Type() == wire.BusyError || throttled || notReady
}
