package workflows

import "go.temporal.io/sdk/workflow"

// Temporal allows a run 2,000 updates and 50 MiB of history. A run continues as new well before either limit.
// If an activity delays that, the run asks senders to try again.
const (
	updatesToContinue = 1000
	updatesToRefuse   = 1900
	historyToRefuse   = 30 << 20
)

// message describes an update. Check runs as its validator, so a refusal leaves nothing in history.
type message[In, Out any] struct {
	name, description string
	check             func(In) error
	handle            func(workflow.Context, In) (Out, error)
}

func (m message[In, Out]) serve(ctx workflow.Context, l *loop) error {
	handle := func(ctx workflow.Context, in In) (Out, error) {
		l.updates++
		out, err := m.handle(ctx, in)
		l.showDetails(ctx)
		return out, err
	}
	check := func(ctx workflow.Context, in In) error {
		if l.updates >= updatesToRefuse || workflow.GetInfo(ctx).GetCurrentHistorySize() >= historyToRefuse {
			return busy("the workflow is about to continue as new")
		}
		if m.check == nil {
			return nil
		}
		return m.check(in)
	}
	return workflow.SetUpdateHandlerWithOptions(ctx, m.name, handle, workflow.UpdateHandlerOptions{Description: m.description, Validator: check})
}

// shouldContinue reports whether it is time to continue as new.
func (l *loop) shouldContinue(ctx workflow.Context) bool {
	return l.mustContinue || workflow.GetInfo(ctx).GetContinueAsNewSuggested() || l.updates >= updatesToContinue
}

func awaitHandlers(ctx workflow.Context) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	_ = workflow.Await(ctx, func() bool { return workflow.AllHandlersFinished(ctx) }) // fails only on a cancel
}
