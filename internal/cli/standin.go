package cli

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	noProcess = "no process was running in the state directory"
	// idleAnswer is how long a run with no request in flight takes to act, with room to spare.
	idleAnswer = 500 * time.Millisecond
	// declineHold keeps the next request back until this process has left.
	declineHold = 3 * time.Second
)

// unblocked makes a change, which waits for the request in flight. In a state directory that this
// process opened only to steer, nobody would take that request, so it is declined.
func (s *session) unblocked(change func() error) error {
	if !s.ownsEngine {
		return change()
	}
	done := make(chan error, 1)
	go func() { done <- change() }()
	select {
	case err := <-done:
		return err
	case <-time.After(idleAnswer):
	}
	if err := s.declineActivities(); err != nil {
		return err
	}
	err := <-done
	// The change may bring a request at once, and one handed to a worker as it stops is charged as lost.
	time.Sleep(idleAnswer)
	return err
}

func (s *session) declineActivities() error {
	w := worker.New(s.temporal, s.target.taskQueue, worker.Options{DisableWorkflowWorker: true, WorkerStopTimeout: time.Second})
	w.RegisterActivityWithOptions(declinePoll, activity.RegisterOptions{Name: wire.PollActivity})
	w.RegisterActivityWithOptions(declineShift, activity.RegisterOptions{Name: wire.ShiftActivity})
	w.RegisterActivityWithOptions(declineDelivery, activity.RegisterOptions{Name: wire.DeliverActivity})
	w.RegisterActivityWithOptions(declinePoke, activity.RegisterOptions{Name: wire.PokeActivity})
	return s.host(w)
}

// declinePoll spends nothing itself, and has the tries that a crashed process began charged.
func declinePoll(ctx context.Context) (wire.PollResult, error) {
	return wire.PollResult{
		Earlier: wire.Earlier{Lost: int(activity.GetInfo(ctx).Attempt) - 1},
		Reply:   run.Reply{Attempt: meter.Attempt{Result: meter.Deferred, Unsent: true, Hold: declineHold, Cause: noProcess}},
	}, nil
}

func declineShift(context.Context) (wire.ShiftResult, error) {
	return wire.ShiftResult{Declined: true}, nil
}

// declineDelivery is no refusal, which would count towards deliver.give_up_after.
func declineDelivery(ctx context.Context) (wire.Delivery, error) {
	select {
	case <-activity.GetWorkerStopChannel(ctx):
	case <-time.After(declineHold):
	}
	return wire.Delivery{}, nil
}

func declinePoke(context.Context) (wire.Delivery, error) {
	return wire.Delivery{Refusal: noProcess}, nil
}
