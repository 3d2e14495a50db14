// Package workflows holds Pollkeeper's Temporal workflows. Each takes a spec as JSON and returns a receipt.
//
// Most programs register them through pollkeeper.Plugin and use nothing here.
package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// Registry is the part of a worker, a replayer or a test environment that takes workflows.
type Registry interface {
	RegisterWorkflowWithOptions(workflow any, options workflow.RegisterOptions)
}

// Options adjust the workflows of one worker.
type Options struct {
	// SearchAttributes is as in the worker's config.
	SearchAttributes bool
}

// runner has what the workflows of one worker share.
type runner struct {
	Options
	store *store.Store // nil if the worker has none
}

// Register adds Pollkeeper's workflows to a worker, for one that runs no activities. Such a worker has no store, so it holds the watches that need one.
func Register(registry Registry, options Options) {
	register := func(name string, function any) {
		// A run may last months, so on a versioned worker it moves to each new deployment.
		registry.RegisterWorkflowWithOptions(function, workflow.RegisterOptions{
			Name: name, VersioningBehavior: workflow.VersioningBehaviorAutoUpgrade,
			DisableAlreadyRegisteredCheck: true, // a replayer runs its plugins again for each history
		})
	}
	r := runner{options, store.AttachedTo(registry)}
	register(wire.WaitWorkflow, options.runWait)
	register(wire.WatchWorkflow, r.runWatch)
	register(wire.ForgetWorkflow, r.runForget)
	register(wire.GroupWorkflow, options.runGroup)
	register(wire.RosterWorkflow, runRoster)
}
