package pollkeeper

import (
	"cmp"
	"context"
	"fmt"

	"go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// execution is what the Temporal server knows about the latest run of an ID. Getting it needs no worker.
type execution struct {
	memo     wire.Memo
	runID    string
	events   int64           // the length of its history
	progress []wire.Progress // from the heartbeats of its running activities
	roster   string          // of the worker that has it in a shift, if any does
	// suspended is true if the workflow was paused with Temporal's own tools, so that it runs no code.
	suspended bool
}

// sameAs reports whether no workflow task can have run between two descriptions.
func (e execution) sameAs(other execution) bool {
	return e.runID == other.runID && e.events == other.events
}

func (c *Client) describe(ctx context.Context, id string) (execution, error) {
	description, err := c.temporal.DescribeWorkflowExecution(ctx, id, "")
	if err != nil {
		return execution{}, translate(id, err)
	}
	info := description.GetWorkflowExecutionInfo()
	found := execution{runID: info.GetExecution().GetRunId(), events: info.GetHistoryLength(), suspended: isSuspended(info)}
	if found.memo, err = c.memoOf(ctx, info); err != nil {
		return execution{}, err
	}
	if info.GetType().GetName() == wire.ForgetWorkflow {
		return execution{}, mark(ErrNotFound, "no run has the ID %q; it has been forgotten", id)
	}
	if found.memo.Kind == "" {
		return execution{}, mark(ErrNotFound, "%q is not a Pollkeeper workflow", id)
	}
	for _, pending := range description.GetPendingActivities() {
		found.roster = cmp.Or(wire.RosterOf(pending.GetActivityId()), found.roster)
		var progress wire.Progress
		decoder := c.heartbeatConverter(ctx, description, pending.GetActivityType().GetName())
		if details := pending.GetHeartbeatDetails(); details != nil && decoder.FromPayloads(details, &progress) == nil {
			found.progress = append(found.progress, progress)
		}
	}
	return found, nil
}

// memoOf returns a workflow's memo, with the ID, kind and running state taken from Temporal's own record.
// A run that was started without a Client has no memo until a worker picks it up.
func (c *Client) memoOf(ctx context.Context, info *workflowpb.WorkflowExecutionInfo) (memo wire.Memo, err error) {
	id := info.GetExecution().GetWorkflowId()
	if payload := info.GetMemo().GetFields()[wire.MemoKey]; payload != nil {
		if err = c.workflowConverter(ctx, id).FromPayload(payload, &memo); err != nil {
			err = fmt.Errorf("reading the memo of %q, which needs the data converter of its worker: %w", id, err)
		}
	}
	memo.ID, memo.Kind = id, wire.KindOf(info.GetType().GetName())
	memo.Running, memo.Paused = isOpen(info), memo.Paused || isSuspended(info)
	if !memo.Running {
		memo.Paused, memo.Unhealthy = false, ""
	}
	if memo.StartedAt.IsZero() {
		memo.StartedAt = info.GetStartTime().AsTime()
	}
	return memo, err
}

// isRunning reports whether a workflow of any type is known to be running under an ID.
func (c *Client) isRunning(ctx context.Context, id string) bool {
	description, err := c.temporal.DescribeWorkflowExecution(ctx, id, "")
	return err == nil && isOpen(description.GetWorkflowExecutionInfo())
}

func isOpen(info *workflowpb.WorkflowExecutionInfo) bool {
	return info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING || isSuspended(info)
}

func isSuspended(info *workflowpb.WorkflowExecutionInfo) bool {
	return info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_PAUSED
}
