package pollkeeper

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// These keep the changes of all its waits from filling a host's history.
const (
	changesPerRequest = 10
	// The least gap between changes of progress is a second, and doubles with each this many events in the history.
	historyToSlowChanges = 1000
	// From this many events on no change is asked for, which keeps a run under Temporal's limit of 10,000 signals.
	historyToStopChanges = 8000
)

// Future is a wait that [Start] began.
type Future[T any] struct {
	id     string
	child  workflow.ChildWorkflowFuture
	cancel workflow.CancelFunc

	followed bool             // Changes has been called
	changes  workflow.Channel // holds the latest observation, until it is read
	last     *spec.Observation
}

// Start begins a wait as [Await] does, and returns at once.
func Start[T any](ctx workflow.Context, wait spec.Wait) *Future[T] {
	running, cancel := workflow.WithCancel(ctx)
	f := &Future[T]{id: wait.ID, child: startChild(running, wait), cancel: cancel, changes: workflow.NewBufferedChannel(ctx, 1)}
	lasting, _ := workflow.NewDisconnectedContext(ctx)
	workflow.Go(lasting, f.follow)
	return f
}

// Get blocks until the wait has ended, and returns what [Await] would.
func (f *Future[T]) Get(ctx workflow.Context) (T, spec.Receipt, error) {
	return outputOf[T](ctx, f.id, f.child)
}

// Ready is for a Selector's AddFuture. It is ready once the wait has ended; call [Future.Get] for the outcome.
func (f *Future[T]) Ready() workflow.Future { return f.child }

// Cancel asks the wait to end as cancelled. [Future.Get] then gives its receipt.
func (f *Future[T]) Cancel() { f.cancel() }

// Changes returns a channel of [spec.Observation], with one for each new state or progress. One that has not been read is
// replaced by the next, so a slow reader gets the latest. The channel closes when the wait ends, after the last observation.
//
// Each change costs the caller a signal, so the wait sends none before the first call. Progress comes at most once a second,
// and less often as the caller's history grows. From 8,000 events on, only the last observation comes.
func (f *Future[T]) Changes() workflow.ReceiveChannel {
	f.followed = true
	return f.changes
}

func (f *Future[T]) follow(ctx workflow.Context) {
	var child workflow.Execution
	if f.child.GetChildWorkflowExecution().Get(ctx, &child) == nil {
		f.relay(ctx, wire.ChangeSignal(child.RunID))
	}
	if receipt, _ := receiptOf(ctx, f.id, f.child); wire.IsChange(f.last, receipt.Last) { // Get returns the error
		f.publish(receipt.Last)
	}
	f.changes.Close()
}

// relay asks the wait for its changes, a few at a time, and publishes them until it ends.
func (f *Future[T]) relay(ctx workflow.Context, signal string) {
	signals := workflow.GetSignalChannel(ctx, signal)
	for asked := false; ; {
		_ = workflow.Await(ctx, func() bool { return signals.Len() > 0 || f.child.IsReady() || f.followed && !asked }) // fails only on a cancel
		var change wire.Change
		switch {
		case signals.ReceiveAsync(&change):
			f.publish(change.Observation)
			asked = change.Left > 0
		case f.child.IsReady():
			return
		default:
			f.ask(ctx, signal)
			asked = true
		}
	}
}

func (f *Future[T]) ask(ctx workflow.Context, signal string) {
	history := workflow.GetInfo(ctx).GetCurrentHistoryLength()
	if history >= historyToStopChanges {
		workflow.GetLogger(ctx).Warn("this workflow's history is too long to take more changes of a wait", "events", history)
		return
	}
	request := wire.ChangesRequest{Signal: signal, Count: changesPerRequest, Gap: time.Second << (history / historyToSlowChanges)}
	f.child.SignalChildWorkflow(ctx, wire.ChangesSignal, request) // fails only if the wait has ended
}

func (f *Future[T]) publish(observation *spec.Observation) {
	f.last = observation
	f.changes.ReceiveAsync(nil)
	f.changes.SendAsync(*observation)
}
