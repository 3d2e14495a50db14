package pollkeeper

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// AwaitNexus is [Await] for a wait that runs in another namespace, behind a Nexus endpoint whose workers have
// Nexus set in their [Config]. The caller's worker needs no [Plugin].
//
// The wait may have no ID. Cancelling ctx cancels it, but the end of the calling workflow does not.
func AwaitNexus[T any](ctx workflow.Context, endpoint string, wait spec.Wait) (T, spec.Receipt, error) {
	return outputOf[T](ctx, "", startOperation(ctx, endpoint, wait))
}

// AwaitGroupNexus is [AwaitGroup] through a Nexus endpoint, on the terms of [AwaitNexus].
func AwaitGroupNexus(ctx workflow.Context, endpoint string, group spec.Group) (spec.Receipt, error) {
	return receiptOf(ctx, "", startOperation(ctx, endpoint, group))
}

// startOperation keeps the SDK's default for a cancel, which waits for the run to end and so gets its receipt.
func startOperation(ctx workflow.Context, endpoint string, s spec.Spec) workflow.Future {
	return workflow.NewNexusClient(endpoint, wire.NexusService).
		ExecuteOperation(ctx, string(s.Kind()), s, workflow.NexusOperationOptions{Summary: wire.StaticSummary(s)})
}
