// Package roots shows workflowcheck the code that workflows reach only through an interface, which it cannot follow.
package roots

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Watch is checked because it takes a workflow's context. It never runs.
func Watch(ctx workflow.Context, w spec.Watch, f *feed.Feed) {
	_ = w.Validate()
	_, _ = f.Step(&w, nil, nil, feed.Exchange{Request: f.Cursor.Request(&w, workflow.Now(ctx))}, workflow.Now(ctx))
}

// Wait is checked because it takes a workflow's context. It never runs.
func Wait(ctx workflow.Context, w spec.Wait, machine wait.Machine, d spec.Duration) {
	_ = w.Validate()
	_ = machine.Request(&w, workflow.Now(ctx))
	_, _ = d.MarshalText()
	_ = d.UnmarshalText(nil)
}
