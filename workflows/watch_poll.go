package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (w *watcher) task(now time.Time) wire.Task {
	w.inFlight = w.feed.Cursor.Task(&w.spec, now)
	return wire.Task{Watch: &wire.WatchTask{Spec: w.rules(), Request: w.inFlight}}
}

// rules is the part of the spec that polling activities need.
func (w *watcher) rules() spec.Watch {
	rules := w.written
	rules.Meta, rules.Deliver, rules.Wake = spec.Meta{}, spec.Deliver{}, spec.Wake{}
	return rules
}

// lend keeps the totals, to which pushes and acknowledgements add during the shift.
func (w *watcher) lend(input *wire.ShiftInput) {
	tally := w.Stats
	tally.Feed = spec.Feed{}
	input.Watch, input.Cursor, input.Stats = new(w.rules()), &w.feed.Cursor, &tally
}

func (w *watcher) reclaim(_ workflow.Context, result wire.ShiftResult) {
	result.Stats.Feed = feed.AddShift(w.Stats.Feed, result.Stats.Feed)
	w.Stats, w.feed.Cursor = *result.Stats, *result.Cursor
	if result.Request != nil {
		w.inFlight = *result.Request
	}
}

func (w *watcher) step(ctx workflow.Context, reply wire.Reply) meter.Entry {
	numbered := w.feed.Inbox.Numbered
	take := w.feed.Step
	if !w.release.current {
		take = w.feed.StepAsRelease1
	}
	step, err := take(&w.spec, &w.Meter, &w.Stats, feed.Exchange{Request: w.inFlight, Attempt: reply.Attempt, Page: reply.Page}, now(ctx))
	must(err)
	if w.feed.Inbox.Numbered > numbered {
		w.Polled, w.LastEventAt = w.feed.Inbox.Numbered, now(ctx)
	}
	if step.Advised {
		workflow.GetLogger(ctx).Warn("webhooks would serve better", "advice", w.Stats.Advice.Message)
	}
	w.warn(ctx, step.Warnings...)
	w.settle(ctx)
	return step.Entry
}

// hold keeps a slow or dead consumer from spending the API's quota.
func (w *watcher) hold() string {
	switch {
	case w.Delivery.Cause != "":
		return "delivery is refused: " + w.Delivery.Cause
	case w.delivers() && w.feed.Inbox.Acked < w.Polled:
		return "events are being delivered"
	case w.full:
		return "the inbox is full"
	}
	return ""
}
