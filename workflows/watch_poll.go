package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/run"
)

func (w *watcher) step(ctx workflow.Context, reply run.Reply) run.Result {
	numbered := w.feed.Inbox.Numbered
	step := w.Step(&w.Meter, reply, now(ctx))
	if w.feed.Inbox.Numbered > numbered {
		w.Polled, w.LastEventAt = w.feed.Inbox.Numbered, now(ctx)
	}
	if step.Advised {
		workflow.GetLogger(ctx).Warn("webhooks would serve better", "advice", w.Stats.Advice.Message)
	}
	w.warn(ctx, step.Warnings...)
	w.inboxChanged(ctx)
	return step
}

// hold stops polling while the consumer is slow or down, so that the API's quota is not spent on events that cannot go out.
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
