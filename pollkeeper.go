// Package pollkeeper polls HTTP APIs durably on Temporal.
//
// A wait follows a job until it succeeds or fails, under budgets that are never overspent, and ends
// with a receipt. Package spec describes both.
//
// Add [Plugin] to a worker. Then call [Await] from your own workflow, or use a [Client] from anywhere else.
package pollkeeper

import (
	"cmp"
	"context"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/workflows"
)

// DefaultTaskQueue is the task queue that the commands and a [Client] use unless told otherwise.
const DefaultTaskQueue = "pollkeeper"

// stopTimeout lets activities report what they spent when their worker stops.
const stopTimeout = 10 * time.Second

// Config is a worker's config: the secrets, paths and commands that specs name. The zero value works.
type Config = activities.Config

// Plugin adds Pollkeeper's workflows and activities to a worker, a replayer or a test environment.
// If config is not valid, the worker fails to start and says why.
//
// It leaves the host's converter, logger and metrics alone. It sets WorkerStopTimeout to 10s if that is unset.
func Plugin(config Config) worker.Plugin {
	plugin, _ := temporal.NewSimplePlugin(temporal.SimplePluginOptions{ // fails only without a name
		Name: "pollkeeper",
		ConfigureWorker: func(_ context.Context, o worker.PluginConfigureWorkerOptions) error {
			o.WorkerOptions.WorkerStopTimeout = cmp.Or(o.WorkerOptions.WorkerStopTimeout, stopTimeout)
			return nil
		},
		RunContextBefore: func(_ context.Context, o temporal.SimplePluginRunContextBeforeOptions) error {
			workflows.Register(o.Registry)
			return activities.Register(o.Registry, config)
		},
	})
	return plugin
}
