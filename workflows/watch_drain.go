package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/spec"
)

// drain gets the pending events of an ending watch to its consumer. It returns false if that must go on in a new run.
func (w *watcher) drain(ctx, lasting workflow.Context) bool {
	w.storage.flush()
	if !w.delivers() {
		awaitUntil(lasting, now(ctx).Add(stopGrace), "the store", func() bool { return w.storage.current() || w.storage.failure() != "" })
		w.awaitPoke(lasting)
		finished := w.awaitReader(lasting)
		if finished && w.HasReader && w.pending() > 0 && w.Ending.Outcome == spec.Satisfied {
			w.end(outcome.End(spec.HandedOff, spec.ReasonUndeliverable, "the poll is complete, but its reader did not take every event"))
		}
		return finished
	}
	done := func() bool { return w.pending() == 0 && w.storage.current() || w.phase() == givenUp }
	if w.phase() != stopping {
		w.show(ctx)
		awaitUntil(ctx, w.Meter.Deadline(w.Endpoint()), "deadline", func() bool { return done() || w.phase() == stopping || w.shouldContinue(ctx) })
		switch overdue := w.Meter.Overdue(w.Endpoint(), now(ctx)); {
		case done() || w.phase() == stopping:
		case ctx.Err() != nil:
			w.end(outcome.Cancelled())
		case overdue == nil:
			return false
		default:
			w.end(overdue)
		}
	}
	awaitUntil(lasting, now(ctx).Add(stopGrace), "last deliveries", func() bool { return done() || w.Delivery.Count > 0 || w.storage.failure() != "" })
	return true
}

// awaitPoke waits briefly for the poke about an ending watch's last events, unless quiet hours or a refusal delay it.
func (w *watcher) awaitPoke(ctx workflow.Context) {
	awaitUntil(ctx, now(ctx).Add(stopGrace), "last poke", func() bool {
		return w.nextPoke().Attempt != 1 || w.pokePlan == w.nextPoke() && w.pokeAt.After(now(ctx))
	})
}

// awaitReader lets the reader of the inbox finish, as it cannot acknowledge once the watch has ended.
// It returns false if that must go on in a new run.
func (w *watcher) awaitReader(ctx workflow.Context) bool {
	w.readerSeenAt = now(ctx)
	expected := w.HasReader || w.Spec.Once && w.Pokes > 0 // a consumer that was just woken gets its chance
	reading := func() bool {
		return expected && !w.readerLeft && w.pending() > 0 && now(ctx).Sub(w.readerSeenAt) < readerTimeout
	}
	for reading() && !w.shouldContinue(ctx) {
		awaitUntil(ctx, w.readerSeenAt.Add(readerTimeout), "the inbox's reader", func() bool { return !reading() || w.shouldContinue(ctx) })
	}
	return !reading()
}
