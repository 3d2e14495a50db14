package workflows

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/job"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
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
	Job         job.State         `json:"job,omitzero"`
	Share       share             `json:"share,omitzero"`
	Changes     changesState      `json:"changes,omitzero"`
	Reported    troubleReport     `json:"reported,omitzero"` // the last that its group has had
}

type waiter struct {
	loop
	written spec.Wait
	*run.Wait
	waitState
	abandoning bool
}

// runWait is the workflow pollkeeper.Wait. Users pass only the spec.
func (o Options) runWait(ctx workflow.Context, input json.RawMessage, state waitState) (*spec.Receipt, error) {
	written, err := load[spec.Wait](ctx, input, &state.pollState)
	if err != nil {
		return nil, err
	}
	w := &waiter{written: written, waitState: state}
	w.prepareJob(ctx)
	w.Wait = run.NewWait(w.Job.Bind(written), &w.Machine)
	w.loop = loop{poller: w.Wait, meta: &w.Spec.Meta, state: &w.pollState, owner: w, display: o.newDisplay(ctx, written.Address())}
	revisable := revisable[spec.Wait]{&w.written, w.prepare, w.adopt}
	if err := cmp.Or(serveStatus(ctx, w.status), w.serveControls(ctx), revisable.serve(ctx, &w.loop)); err != nil {
		return nil, err
	}

	workflow.Go(ctx, w.reportTrouble)
	stopReporting := w.reportChanges(ctx)
	w.drive(ctx)
	stopReporting()
	if awaitHandlers(ctx); ctx.Err() != nil {
		w.end(outcome.Cancelled())
	}
	if w.Ending == nil {
		return nil, workflow.NewContinueAsNewError(ctx, wire.WaitWorkflow, w.written, w.waitState)
	}
	w.abandon(ctx)
	w.show(ctx)
	return w.display.conclude(ctx, w.receipt(ctx), w.Spec.FailWorkflow)
}

func (w *waiter) prepare(next *spec.Wait) error {
	if next.URL != w.written.URL {
		return errors.New("url: changing it would make this a wait for another job; cancel it and start a new one")
	}
	if next.Check != w.written.Check || next.Args != w.written.Args {
		return errors.New("check or args: changing it would make this a wait for another job; cancel it and start a new one")
	}
	if next.Gone != w.written.Gone {
		return errors.New("gone: changing it would make this a wait for the opposite; cancel it and start a new one")
	}
	present, revised := w.written.WithDefaults(), next.WithDefaults()
	if !reflect.DeepEqual(revised.Submit, present.Submit) {
		return errors.New("submit: changing it would make this a wait for another job; cancel it and start a new one")
	}
	if !reflect.DeepEqual(revised.Abandon, present.Abandon) {
		return errors.New("abandon: it cannot change, because its URL and its requests are set aside at the start")
	}
	if next.Body != w.written.Body {
		return errors.New("body: changing it would make this a wait for another job; cancel it and start a new one")
	}
	return nil
}

func (w *waiter) adopt(workflow.Context) {
	w.Adopt(w.Job.Bind(w.written))
	w.Machine.Forget()
}

func (w *waiter) step(ctx workflow.Context, reply run.Reply) run.Result {
	if reading := reply.Reading; reading != nil && reading.Page != nil && reading.Page.Last != nil {
		reply = w.judge(ctx, reply)
	}
	step := w.Step(&w.Meter, reply, now(ctx))
	if change := step.Transition; change != nil {
		workflow.GetLogger(ctx).Info("state changed", "class", string(change.Class), "state", change.State)
		if w.Transitions = append(w.Transitions, *change); len(w.Transitions) > cmp.Or(w.Share.Transitions, maxTransitions) {
			w.Transitions = slices.Delete(w.Transitions, 1, 2)
			w.Omitted++
		}
	}
	return step
}

func (*waiter) hold() string { return "" }

func (*waiter) lost() {}

func (w *waiter) failing() []problem {
	if w.Paused || w.Meter.Failing == "" {
		return nil
	}
	return []problem{{what: pollsFailed, cause: w.Meter.Failing, since: w.Meter.FailingSince}}
}

func (w *waiter) status(now time.Time) spec.Status {
	status := w.baseStatus(now)
	status.Transitions = keepLast(w.Transitions, maxStatusTransitions)
	status.Job, status.Warnings = w.Job.Summary(&w.Spec), append(w.Machine.Warnings(), w.Job.Warnings()...)
	status.Submitting = w.Job.MustSubmit(&w.Spec) && w.Ending == nil
	if w.abandoning {
		status.Job.Abandoning = true
	}
	return status
}

func (w *waiter) receipt(ctx workflow.Context) *spec.Receipt {
	receipt := newReceipt(ctx, w.status(now(ctx)), w.Ending)
	receipt.Message = w.withLastFailure(w.Job.Message(&w.Spec, &w.Machine, w.Ending))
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
