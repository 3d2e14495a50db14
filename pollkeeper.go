// Package pollkeeper polls HTTP APIs durably on Temporal.
//
// There are three kinds of run. Each keeps to budgets that are never overspent, and ends with a [spec.Receipt].
//
//   - A wait ([spec.Wait]) follows one job until it succeeds or fails.
//   - A watch ([spec.Watch]) follows a list, and hands on each new or changed item as an event, in order and at least once.
//   - A group ([spec.Group]) runs waits side by side, until all of them are satisfied, or any.
//
// # On a worker
//
// [Plugin] adds all three to a worker of your own. Its [Config] holds the credentials and sinks that specs name.
//
//	w := worker.New(c, "my-queue", worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(pollkeeper.Config{})}})
//
// # In a workflow
//
// [Await] runs a wait and decodes its output. Any outcome but satisfied is an [*OutcomeError].
//
//	build, receipt, err := pollkeeper.Await[Build](ctx, spec.Wait{
//		Endpoint: spec.Endpoint{URL: "https://ci.example.com/runs/42"},
//		State:    ".status",
//		Success:  []string{"passed"},
//		Failure:  []string{"failed"},
//		Output:   "{artifact}",
//	})
//
// [Start] does the same without blocking, and reports progress. [AwaitGroup] runs a group, and [Subscribe] reads
// a watch's events. Package [github.com/pollkeeper/pollkeeper/pollkeepertest] stubs them all in unit tests.
//
// # Anywhere else
//
// A [Client] does to runs what the commands do. [Client.Start] begins a run of any kind, [Client.Follow]
// shows it live, with a group's members, and [Client.Result] gives its receipt. [Client.Consume] reads a
// watch's events, and [Client.Apply] keeps a set of watches running.
package pollkeeper

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/workflows"
)

// DefaultTaskQueue is the task queue that the commands and a [Client] use unless told otherwise.
const DefaultTaskQueue = "pollkeeper"

// stopTimeout gives activities time to report what they spent when their worker stops.
const stopTimeout = 10 * time.Second

// Plugin adds Pollkeeper's workflows and activities to a worker, a replayer or a test environment.
// If config is not valid, the worker fails to start and says why.
//
// It leaves the host's converter, logger and metrics alone. It sets WorkerStopTimeout to 10s if that is unset.
// Quiet runs are polled by a second worker, which shares the host's client and takes none of its activity slots.
func Plugin(config Config) worker.Plugin {
	p := new(plugin)
	p.SimplePlugin, _ = temporal.NewSimplePlugin(temporal.SimplePluginOptions{ // fails only without a name
		Name: "pollkeeper",
		ConfigureWorker: func(_ context.Context, o worker.PluginConfigureWorkerOptions) error {
			o.WorkerOptions.WorkerStopTimeout = cmp.Or(o.WorkerOptions.WorkerStopTimeout, stopTimeout)
			return nil
		},
		RunContextBefore: func(_ context.Context, o temporal.SimplePluginRunContextBeforeOptions) error {
			shared := &registry{Registry: o.Registry}
			if err := activities.Register(shared, config); err != nil {
				return err
			}
			p.workers.Store(o.InstanceKey, shared)
			workflows.Register(store.Attach(o.Registry, shared.store), workflows.Options{SearchAttributes: config.SearchAttributes})
			if config.Nexus {
				o.Registry.RegisterNexusService(newNexusService())
			}
			return nil
		},
	})
	return p
}

// plugin is a simple plugin that also ends a worker's shifts, and closes its store, when the worker stops.
type plugin struct {
	*temporal.SimplePlugin
	workers sync.Map // a *registry by each worker's instance key
}

// StopWorker lets shifts and activities end side by side. It waits for both, as the host may close the client next.
func (p *plugin) StopWorker(ctx context.Context, o worker.PluginStopWorkerOptions, next func(context.Context, worker.PluginStopWorkerOptions)) {
	var stopping sync.WaitGroup
	if found, ok := p.workers.LoadAndDelete(o.WorkerInstanceKey); ok {
		shared := found.(*registry)
		stopping.Go(shared.stop)
		defer func() { _ = shared.store.Close() }() // every change was committed when it was made
	}
	next(ctx, o)
	stopping.Wait()
}

// Reload gives the plugin's running workers another config. A worker that refuses it keeps the one that it has.
func (p *plugin) Reload(config Config) (err error) {
	for _, found := range p.workers.Range {
		err = errors.Join(err, found.(*registry).reload(config))
	}
	return err
}

// registry is a worker's registry, which also learns what its activities share.
type registry struct {
	activities.Registry
	stop   func()
	reload func(Config) error
	store  *store.Store
}

func (r *registry) Share(stop func(), reload func(Config) error, s *store.Store) {
	r.stop, r.reload, r.store = stop, reload, s
}
