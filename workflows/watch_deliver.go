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

const (
	// sendTimeout bounds one activity that delivers or pokes, beyond poll.timeout.
	sendTimeout = 10 * time.Minute
	// stopGrace is how long delivery goes on once a watch has been told to stop.
	stopGrace = 10 * time.Second
	// maxRetryAfter caps the delay that a target may ask for.
	maxRetryAfter = time.Hour
)

// refusals counts how often in a row a target has refused a delivery or a poke, and says when to try again.
type refusals struct {
	Count   int       `json:"count,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Cause   string    `json:"cause,omitempty"`
	RetryAt time.Time `json:"retry_at,omitzero"`
}

func (w *watcher) delivers() bool { return w.consumer.served() }

// whenDue calls act each time that due is true, but not before the refusals' time to try again, until the run closes.
func (w *watcher) whenDue(ctx workflow.Context, summary string, due func() bool, r *refusals, act func()) {
	for w.phase() != closing {
		switch retryAt := r.RetryAt; {
		case !due():
			awaitUntil(ctx, time.Time{}, "", func() bool { return w.phase() == closing || due() })
		case retryAt.After(now(ctx)):
			awaitUntil(ctx, retryAt, summary, func() bool { return w.phase() == closing || r.RetryAt != retryAt })
		default:
			act()
			w.showDetails(ctx)
		}
	}
}

// deliver hands events to the spec's target, one batch at a time and in order, until the run closes.
func (w *watcher) deliver(ctx workflow.Context) {
	var idempotent spec.Target // the target that last said it ignores repeats
	due := func() bool {
		return w.delivers() && w.pending() > 0 && w.phase() != givenUp && w.storage.unavailable() == ""
	}
	w.whenDue(ctx, "retry delivery", due, &w.Delivery, func() {
		if target := w.Spec.Deliver.Target; w.deliverNext(ctx, target == idempotent).Idempotent {
			idempotent = target
		}
	})
}

// deliverNext delivers one batch, or with bulk all the pending events, which is safe only if the target ignores repeats.
func (w *watcher) deliverNext(ctx workflow.Context, bulk bool) wire.SendResult {
	deliver, wasStuck := w.Spec.Deliver, w.refusedEvent() != nil
	to := wire.DeliverInput{Target: deliver.Target, Batch: deliver.Batch, Body: deliver.Body, Timeout: w.Spec.Poll.Timeout.Std()}
	if limit := w.Rejections.Limit(w.storage.queue().Acked); limit > 0 {
		to.Batch, to.OneBatch, bulk = limit, true, false
	}
	result := w.offer(ctx, to, bulk)
	if result.Delivered > 0 {
		w.Delivery = refusals{}
	}
	if result.Refusal != "" && w.pending() > 0 && ctx.Err() == nil && deliver.Target == w.Spec.Deliver.Target && deliver.Body == w.Spec.Deliver.Body {
		if standing := w.weighRefusal(ctx, result); standing.Refusal != "" {
			w.backOff(ctx, deliver.GiveUpAfter, standing)
		}
	}
	if wasStuck || w.refusedEvent() != nil {
		w.show(ctx)
	}
	return result
}

// backOff delays the next delivery after a refusal, or ends the watch if there is to be none.
func (w *watcher) backOff(ctx workflow.Context, giveUpAfter spec.Duration, result wire.SendResult) {
	w.refused(ctx, &w.Delivery, "delivery", result)
	giveUpAt := w.Delivery.Since.Add(giveUpAfter.Std())
	w.Delivery.RetryAt = times.Earliest(w.Delivery.RetryAt, giveUpAt)
	if !now(ctx).Before(giveUpAt) {
		w.end(outcome.End(spec.HandedOff, spec.ReasonUndeliverable, "delivery was refused for %s (%s)", giveUpAfter, result.Refusal))
	}
	w.giveUpIfFinal(ctx, "delivery", result)
}

// giveUpIfFinal ends the watch at a refusal that no later try can overcome. Its events stay in the checkpoint.
func (w *watcher) giveUpIfFinal(ctx workflow.Context, what string, result wire.SendResult) {
	if result.Final && w.pending() > 0 && w.release.reached(ctx) {
		w.end(outcome.End(spec.HandedOff, spec.ReasonUndeliverable, "%s was refused for good (%s)", what, result.Refusal))
	}
}

// send runs one try of a delivery or a poke. An activity that never reports back counts as a refusal.
func (w *watcher) send(ctx workflow.Context, activity, summary string, input any) (result wire.SendResult) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             summary,
		StartToCloseTimeout: w.Spec.Poll.Timeout.Std() + sendTimeout,
		HeartbeatTimeout:    wire.HeartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	if err := workflow.ExecuteActivity(ctx, activity, input).Get(ctx, &result); err != nil {
		return wire.SendResult{Refusal: "the worker did not report back: " + causeOf(err)}
	}
	return result
}

func (w *watcher) refused(ctx workflow.Context, r *refusals, what string, result wire.SendResult) {
	r.Count, r.Since, r.Cause = r.Count+1, times.Earliest(r.Since, now(ctx)), result.Refusal
	delay := max(w.Meter.Backoff(w.Spec.Retry, r.Count), min(result.RetryAfter, maxRetryAfter)).Round(time.Millisecond)
	r.RetryAt = now(ctx).Add(delay)
	workflow.GetLogger(ctx).Warn(what+" refused", "try", r.Count, "cause", r.Cause, "next_in", spec.Duration(delay).String())
	w.noteFailures(spec.FailedAttempt{At: now(ctx), Attempt: r.Count, Cause: what + ": " + r.Cause, Delay: spec.Duration(delay)})
}
