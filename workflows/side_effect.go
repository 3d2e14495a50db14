package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

// record computes a value once and stores it in history, so that a replay gets the same even if a later release computes another.
func record[T any](ctx workflow.Context, compute func() T) (value T) {
	must(workflow.SideEffect(ctx, func(workflow.Context) any { return compute() }).Get(&value))
	return value
}

// recordDecision stores a decision in history whenever it changes. It is for those that depend on a compressed size,
// because a later release may compress differently.
func recordDecision(ctx workflow.Context, name string, decision bool) bool {
	recorded := workflow.MutableSideEffect(ctx, name, func(workflow.Context) any { return decision }, func(a, b any) bool { return a == b })
	must(recorded.Get(&decision))
	return decision
}

// forExpressions returns the context for a local activity that evaluates a spec's expressions.
func forExpressions(ctx workflow.Context, summary string, tries int32) workflow.Context {
	return workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		Summary: summary, StartToCloseTimeout: 6 * jq.TimeLimit, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: tries},
	})
}

// must panics on a fault in data that only Pollkeeper writes. That fails the workflow task and keeps the run.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
