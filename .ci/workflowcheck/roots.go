// Package roots shows workflowcheck the code that workflows reach only through an interface, which it cannot follow.
package roots

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Watch is checked because it takes a workflow's context. It never runs.
func Watch(ctx workflow.Context, w *run.Watch) {
	_ = w.Spec.Validate()
	w.Next(nil, workflow.Now(ctx))
	w.Restore(w.Snapshot().State)
	_, _ = w.Task(), w.Step(nil, run.Reply{}, workflow.Now(ctx))
	_, _ = w.Observe()
}

// InStore is checked because it takes a workflow's context. It never runs.
func InStore(ctx workflow.Context, w run.InStore) {
	w.Restore(w.Snapshot().State)
	_ = w.Step(nil, run.Reply{}, workflow.Now(ctx))
	_, _ = w.Observe()
}

// Wait is checked because it takes a workflow's context. It never runs.
func Wait(ctx workflow.Context, w *run.Wait, d spec.Duration) {
	_ = w.Spec.Validate()
	w.Next(nil, workflow.Now(ctx))
	w.Restore(w.Snapshot().State)
	_, _ = w.Task(), w.Step(nil, run.Reply{}, workflow.Now(ctx))
	_, _ = w.Observe()
	_, _ = d.MarshalText()
	_ = d.UnmarshalText(nil)
}

// Host is checked because it takes a workflow's context. It never runs. Only users' workflows call these methods, which take none.
func Host(_ workflow.Context, future *pollkeeper.Future[struct{}], events *pollkeeper.Subscription) {
	_, _, _ = future.Ready(), future.Changes(), events.Ready()
	future.Cancel()
	events.Cancel()
}
