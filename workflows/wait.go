package workflows

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	maxTransitions       = 500
	maxStatusTransitions = 50
)

// waitState is what a wait carries across continue-as-new.
type waitState struct {
	pollState
	Machine     wait.Machine      `json:"machine"`
	Transitions []spec.Transition `json:"transitions,omitempty"`
	Omitted     int               `json:"omitted,omitempty"` // transitions dropped from the middle
	Share       share             `json:"share,omitzero"`
}

type waiter struct {
	poller
	written spec.Wait
	spec    spec.Wait // with defaults
	waitState
}

// runWait is the workflow pollkeeper.Wait. Users pass only the spec.
func (o Options) runWait(ctx workflow.Context, input json.RawMessage, state waitState) (*spec.Receipt, error) {
	written, err := load[spec.Wait](ctx, input, &state.pollState)
	if err != nil {
		return nil, err
	}
	w := &waiter{written: written, spec: written.WithDefaults(), waitState: state}
	w.poller = poller{kind: spec.KindWait, meta: &w.spec.Meta, endpoint: &w.spec.Endpoint, state: &w.pollState, subject: w, board: o.newBoard(ctx, written.URL)}
	revisable := revisable[spec.Wait]{&w.written, w.prepare, w.adopt}
	if err := cmp.Or(serveStatus(ctx, w.status), w.serveSteering(ctx), revisable.serve(ctx, &w.poller)); err != nil {
		return nil, err
	}

	w.drive(ctx)
	if awaitHandlers(ctx); ctx.Err() != nil {
		w.end(cancelled())
	}
	if w.Ending == nil {
		return nil, workflow.NewContinueAsNewError(ctx, wire.WaitWorkflow, w.written, w.waitState)
	}
	w.show(ctx)
	return w.board.conclude(ctx, w.receipt(ctx), w.spec.FailWorkflow)
}

func (w *waiter) prepare(next *spec.Wait) error {
	if next.URL != w.written.URL {
		return errors.New("url: changing it would make this a wait for another job; cancel it and start a new one")
	}
	return nil
}

func (w *waiter) adopt(workflow.Context) {
	w.spec = w.written.WithDefaults()
	w.Machine.Forget()
}

func (w *waiter) task(now time.Time) wire.Task {
	request := w.Machine.Task(&w.spec, now).Within(&w.spec, &w.Meter, now).ForHistory()
	return wire.Task{Wait: &wire.WaitTask{Spec: w.rules(), Request: request}}
}

// rules is the part of the spec that activities need.
func (w *waiter) rules() spec.Wait {
	rules := w.written
	rules.Meta = spec.Meta{}
	return rules
}

func (w *waiter) lend(input *wire.ShiftInput) { input.Wait, input.Machine = new(w.rules()), &w.Machine }

func (w *waiter) reclaim(_ workflow.Context, result wire.ShiftResult) { w.Machine = *result.Machine }

func (w *waiter) step(ctx workflow.Context, reply wire.Reply) meter.Entry {
	if reading := reply.Reading; reading != nil && reading.Turn != nil && reading.Turn.Last != nil {
		reply = w.judge(ctx, reply)
	}
	take := w.Machine.Step
	if !w.release.current {
		take = w.Machine.StepAsRelease1
	}
	step := take(&w.spec, &w.Meter, reply.Attempt, reply.Reading, now(ctx))
	if change := step.Transition; change != nil {
		workflow.GetLogger(ctx).Info("state changed", "class", string(change.Class), "state", change.State)
		if w.Transitions = append(w.Transitions, *change); len(w.Transitions) > cmp.Or(w.Share.Transitions, maxTransitions) {
			w.Transitions = slices.Delete(w.Transitions, 1, 2)
			w.Omitted++
		}
	}
	return step.Entry
}

func (*waiter) hold() string { return "" }

func (w *waiter) status(now time.Time) spec.Status {
	status := w.baseStatus(now)
	status.Last = w.Machine.Observation()
	status.Transitions = keepLast(w.Transitions, maxStatusTransitions)
	status.Warnings = w.Machine.Warnings()
	return status
}

func (w *waiter) receipt(ctx workflow.Context) *spec.Receipt {
	receipt := newReceipt(ctx, w.status(now(ctx)), w.Ending)
	receipt.Message = w.withLastFailure(w.Machine.Message(&w.spec, w.Ending))
	receipt.Transitions = append(receipt.Transitions, w.Transitions...)
	if w.Omitted > 0 {
		receipt.Warnings = append(receipt.Warnings, fmt.Sprintf("%d transitions after the first are left out", w.Omitted))
	}
	if last := w.Machine.Last; last != nil {
		receipt.Output = last.Output
		if last.OutputFault != "" {
			omitOutput(receipt, last.OutputFault)
		}
	}
	w.Share.limit(receipt)
	return receipt
}

func omitOutput(receipt *spec.Receipt, why string) {
	receipt.Output, receipt.OutputOmitted = nil, true
	receipt.Warnings = append(receipt.Warnings, why)
}
