package workflows

import (
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// fetch brings the oldest events into the workflow, for it to hand on. They stay pending.
func (w *watcher) fetch(ctx workflow.Context, batch int) wire.SendResult {
	return w.storage.deliver(ctx, wire.DeliverInput{Fetch: true, Batch: batch}, false)
}

// startsChildren reports whether a target's workflows must be children of the watch, because there is no client to start them.
func startsChildren(ctx workflow.Context, target spec.Target) bool {
	return target.Workflow != "" && !wire.HasServer(ctx)
}

// offer gives a target the oldest events, as the storage's deliver does.
func (w *watcher) offer(ctx workflow.Context, to wire.DeliverInput, bulk bool) wire.SendResult {
	if !startsChildren(ctx, to.Target) {
		return w.storage.deliver(ctx, to, bulk)
	}
	result := w.fetch(ctx, to.Batch)
	for _, event := range result.Events {
		if result.Refusal = startChild(ctx, to.Target, event.ID, event).Refusal; result.Refusal != "" || w.storage.ack(ctx, event.ID) != nil {
			break
		}
		result.Delivered++
	}
	return result
}

// sendPoke gives a target one poke.
func (w *watcher) sendPoke(ctx workflow.Context, summary string, in wire.PokeInput) wire.SendResult {
	if startsChildren(ctx, in.Target) {
		return startChild(ctx, in.Target, in.ID, in.Poke)
	}
	return w.send(ctx, wire.PokeActivity, summary, in)
}

// startChild starts the target's workflow, unless its ID has been started before.
func startChild[Input spec.Event | spec.Poke](ctx workflow.Context, target spec.Target, id string, input Input) wire.SendResult {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: id, TaskQueue: target.TaskQueue,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON,
	})
	err := workflow.ExecuteChildWorkflow(ctx, target.Workflow, input).GetChildWorkflowExecution().Get(ctx, nil)
	if err != nil && !temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return wire.SendResult{Refusal: "cannot start workflow " + target.Workflow + ": " + causeOf(err)}
	}
	return wire.SendResult{}
}
