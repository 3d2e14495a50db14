package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/spec"
)

// consumer is who gets a watch's events: what its spec names (bySpec), or the workflow that subscribed (subscriber).
type consumer interface {
	// run hands on events until the run closes. Its context is cancelled if the watch ends with this run.
	run(workflow.Context)
	// served reports whether run takes the events, so that they do not wait for a reader of the inbox.
	served() bool
	// checkSpec and checkReplay say why this consumer rules out a spec, or a replay.
	checkSpec(*spec.Watch) error
	checkReplay() error
	// close takes in what the next run needs. It does not block.
	close()
}

// bySpec is the consumer that is a target, or else the inbox's reader.
type bySpec struct{ w *watcher }

func (c bySpec) run(ctx workflow.Context)  { c.w.deliver(ctx) }
func (c bySpec) served() bool              { return c.w.Spec.Deliver.Target != spec.Target{} }
func (bySpec) checkSpec(*spec.Watch) error { return nil }
func (bySpec) checkReplay() error          { return nil }
func (bySpec) close()                      {}
