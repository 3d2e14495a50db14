package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/spec"
)

// drain hands on what an ending watch still holds. It returns false if that must go on in a new run.
func (w *watcher) drain(ctx, lasting workflow.Context) bool {
	w.releaseHeld()
	if !w.delivers() {
		w.awaitPoke(lasting)
		finished := w.awaitReader(lasting)
		if finished && w.Attended && w.feed.Inbox.Pending() > 0 && w.Ending.Outcome == spec.Satisfied {
			w.Ending = outcome.End(spec.HandedOff, spec.ReasonUndeliverable, "the poll is complete, but its reader did not take every event")
		}
		return finished
	}
	done := func() bool { return w.feed.Inbox.Pending() == 0 || w.gaveUp() }
	if !w.parting() {
		w.show(ctx)
		awaitUntil(ctx, w.Meter.Deadline(w.endpoint), "deadline", func() bool { return done() || w.parting() || w.shouldContinue(ctx) })
		switch overdue := w.Meter.Overdue(w.endpoint, now(ctx)); {
		case done() || w.parting():
		case ctx.Err() != nil:
			w.Ending = cancelled()
		case overdue == nil:
			return false
		case w.Ending.Outcome == spec.Satisfied: // not with events undelivered
			w.Ending = overdue
		}
	}
	awaitUntil(lasting, now(ctx).Add(partingGrace), "last deliveries", func() bool { return done() || w.Delivery.Count > 0 })
	return true
}

// parting reports whether the watch was told to stop, and so should not linger over its events.
func (w *watcher) parting() bool {
	return w.Ending != nil && (w.Ending.Reason == spec.ReasonRequested || w.Ending.Reason == spec.ReasonDeadline)
}

// awaitPoke gives an ending watch's last events their poke, unless quiet hours or a refusal hold it.
func (w *watcher) awaitPoke(ctx workflow.Context) {
	awaitUntil(ctx, now(ctx).Add(partingGrace), "last poke", func() bool {
		return w.nextPoke().Attempt != 1 || w.pokePlan == w.nextPoke() && w.pokeAt.After(now(ctx))
	})
}

// awaitReader lets the reader of the inbox finish, as it cannot acknowledge once the watch has ended.
// It returns false if that must go on in a new run.
func (w *watcher) awaitReader(ctx workflow.Context) bool {
	w.attendedAt = now(ctx)
	expected := w.Attended || w.spec.Once && w.Pokes > 0 // a consumer that was just woken gets its chance
	reading := func() bool {
		return expected && !w.readerLeft && w.feed.Inbox.Pending() > 0 && now(ctx).Sub(w.attendedAt) < readerPatience
	}
	for reading() && !w.shouldContinue(ctx) {
		awaitUntil(ctx, w.attendedAt.Add(readerPatience), "the inbox's reader", func() bool { return !reading() || w.shouldContinue(ctx) })
	}
	return !reading()
}
