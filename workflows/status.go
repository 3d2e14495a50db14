package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const receiptVersion = 1

// serveStatus answers the status query. Its times are as of the last workflow task; a client brings them up to date.
func serveStatus(ctx workflow.Context, status func(time.Time) spec.Status) error {
	return workflow.SetQueryHandlerWithOptions(ctx, wire.StatusQuery, func() (spec.Status, error) {
		return identified(ctx, status(now(ctx))), nil
	}, workflow.QueryHandlerOptions{Description: "State, spend and the next poll"})
}

func identified(ctx workflow.Context, status spec.Status) spec.Status {
	status.ID = workflow.GetInfo(ctx).WorkflowExecution.ID
	return status
}

// baseStatus returns the part of a status that waits and watches share.
func (l *loop) baseStatus(now time.Time) spec.Status {
	spend := &l.state.Meter
	status := spec.Status{
		Kind:        l.poller.Kind(),
		Description: l.meta.Description,
		Labels:      l.meta.Labels,
		StartedAt:   spend.StartedAt,
		Deadline:    spend.Deadline(l.poller.Endpoint()),
		Budget:      l.poller.Endpoint().Budget,
		Spent:       spend.Spent(now),
		Paused:      l.state.Paused,
		Timing:      l.timing(now),
		Failures:    l.state.Failures,
	}
	status.Last, status.Feed = l.poller.Observe()
	if due, ending := spend.Next(l.poller.Kind(), l.poller.Endpoint(), now); ending == nil && l.state.Ending == nil {
		status.Held = l.heldBy(now)
		if spend.Overdue(l.poller.Endpoint(), due) == nil && l.hold() == "" {
			status.NextPollAt = times.Latest(due, spend.LastAt, spend.StartedAt)
		}
	}
	return status
}

// withLastFailure adds to a receipt's message why the last attempt failed, if it did.
func (l *loop) withLastFailure(message string) string {
	if failing := l.state.Meter.Failing; failing != "" {
		return message + "; the last attempt failed: " + failing
	}
	return message
}

// newReceipt returns the part of a receipt that the final status and the ending give.
func newReceipt(ctx workflow.Context, status spec.Status, ending *outcome.Ending) *spec.Receipt {
	return &spec.Receipt{
		Version:     receiptVersion,
		Kind:        status.Kind,
		ID:          identified(ctx, status).ID,
		Description: status.Description,
		Labels:      status.Labels,
		Outcome:     ending.Outcome,
		Reason:      ending.Reason,
		StartedAt:   status.StartedAt,
		EndedAt:     now(ctx),
		Spent:       status.Spent,
		Last:        status.Last,
		Job:         status.Job,
		Transitions: []spec.Transition{},
		Warnings:    append([]string{}, status.Warnings...),
	}
}

// conclude publishes a receipt and returns it as the workflow's result, or under fail_workflow as its error.
func (d *display) conclude(ctx workflow.Context, receipt *spec.Receipt, failWorkflow bool) (*spec.Receipt, error) {
	d.showReceipt(ctx, receipt)
	workflow.GetLogger(ctx).Info("ended", "outcome", string(receipt.Outcome), "reason", string(receipt.Reason), "message", receipt.Message)
	if failWorkflow && receipt.Outcome != spec.Satisfied {
		return nil, temporal.NewNonRetryableApplicationError(string(receipt.Outcome)+": "+receipt.Message, wire.OutcomeError, nil, receipt)
	}
	return receipt, nil
}
