package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/run"
)

func (w *watcher) poll(ctx workflow.Context) { w.storage.poll(ctx) }

func (w *watcher) lost() { w.storage.lost() }

func (w *watcher) step(ctx workflow.Context, reply run.Reply) run.Result {
	step := w.storage.step(ctx, reply)
	if step.Advised {
		workflow.GetLogger(ctx).Warn("webhooks would serve better", "advice", w.Stats.Advice.Message)
	}
	w.warn(ctx, step.Warnings...)
	return step
}

// hold stops polling while the consumer is slow or down, so that the API's quota is not spent on events that cannot go out.
func (w *watcher) hold() string {
	switch {
	case w.storage.unavailable() != "":
		return w.storage.unavailable()
	case w.Delivery.Cause != "":
		return "delivery is refused: " + w.Delivery.Cause
	case w.delivers() && w.storage.queue().Acked < w.storage.awaited():
		return "events are being delivered"
	case w.full:
		return "the inbox is full"
	}
	return ""
}
