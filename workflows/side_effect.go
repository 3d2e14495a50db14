package workflows

import "go.temporal.io/sdk/workflow"

// record returns a value as it was first computed, for one that a later release may compute differently.
func record[T any](ctx workflow.Context, compute func() T) (value T) {
	must(workflow.SideEffect(ctx, func(workflow.Context) any { return compute() }).Get(&value))
	return value
}

// recordDecision returns a decision that rests on a compressed size, as it was first made. A later release may compress differently.
func recordDecision(ctx workflow.Context, name string, decision bool) bool {
	recorded := workflow.MutableSideEffect(ctx, name, func(workflow.Context) any { return decision }, func(a, b any) bool { return a == b })
	must(recorded.Get(&decision))
	return decision
}

// must panics on a fault in data that only Pollkeeper writes. That fails the workflow task and keeps the run.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
