package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// changesState is what a wait's parent has asked to hear, and has heard.
type changesState struct {
	Request wire.ChangesRequest `json:"request"` // its Count goes down with each change
	Sent    *spec.Observation   `json:"sent,omitempty"`
	SentAt  time.Time           `json:"sent_at,omitzero"`
}

// reportChanges signals new states and progress to a parent that asks for them. The run must call stop before it
// ends or continues as new, and must not block after that, as Temporal drops the signals that are then on their way.
func (w *waiter) reportChanges(ctx workflow.Context) (stop func()) {
	lasting, _ := workflow.NewDisconnectedContext(ctx)
	reporting, cancel := workflow.WithCancel(lasting)
	c, requests, parent := &w.Changes, workflow.GetSignalChannel(ctx, wire.ChangesSignal), workflow.GetInfo(ctx).ParentWorkflowExecution
	due := func() bool {
		return parent != nil && w.release.current && c.Request.Count > 0 && wire.IsChange(c.Sent, w.Machine.Observation())
	}
	w.shifts.followed = c.Request.Signal != ""
	reporter := workflow.NewWaitGroup(ctx)
	reporter.Go(reporting, func(ctx workflow.Context) {
		for workflow.Await(ctx, func() bool { return requests.Len() > 0 || due() }) == nil && ctx.Err() == nil {
			if requests.ReceiveAsync(&c.Request) {
				w.follow()
				continue
			}
			awaitUntil(ctx, c.SentAt.Add(c.Request.Gap), "the next change for the parent", func() bool { return wire.IsNewState(c.Sent, w.Machine.Observation()) })
			if ctx.Err() == nil && due() {
				c.send(ctx, parent, w.Machine.Observation())
			}
		}
	})
	return func() {
		cancel()
		reporter.Wait(lasting)
		awaitHandlers(ctx)
		requests.ReceiveAsync(&c.Request)
	}
}

// follow makes shifts end as soon as there is progress to report, and recalls one that began without knowing that.
func (w *waiter) follow() {
	if !w.shifts.followed && w.release.current {
		w.wakeups++
	}
	w.shifts.followed = true
}

func (c *changesState) send(ctx workflow.Context, parent *workflow.Execution, observation *spec.Observation) {
	c.Sent, c.SentAt = observation, now(ctx)
	c.Request.Count--
	if !signalHost(ctx, *parent, c.Request.Signal, wire.Change{Observation: observation, Left: c.Request.Count}) {
		c.Request.Count = 0
	}
}

// signalHost reports whether the host was still running.
func signalHost[T wire.Change | wire.Reading | troubleReport](ctx workflow.Context, run workflow.Execution, name string, value T) bool {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return workflow.SignalExternalWorkflow(ctx, run.ID, run.RunID, name, value).Get(ctx, nil) == nil
}
