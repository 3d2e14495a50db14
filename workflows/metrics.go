package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// The workflow's metrics handler writes no history, and is silent during a replay.

func countOutcome(ctx workflow.Context, receipt *spec.Receipt) {
	tags := map[string]string{"kind": string(receipt.Kind), "outcome": string(receipt.Outcome), "reason": string(receipt.Reason)}
	workflow.GetMetricsHandler(ctx).WithTags(tags).Counter(wire.OutcomesMetric).Inc(1)
}

// measureDelivery counts the pending events up to a number, which are about to leave the inbox, and times the oldest.
func (w *watcher) measureDelivery(ctx workflow.Context, number int64) {
	pending := &w.feed.Inbox
	if number <= pending.Acked {
		return
	}
	batch, err := pending.Next(1)
	must(err)
	oldest, err := batch.Events("", 0)
	must(err)
	handler := workflow.GetMetricsHandler(ctx)
	handler.Counter(wire.DeliveredMetric).Inc(number - pending.Acked)
	handler.Timer(wire.DeliveryLagMetric).Record(max(0, now(ctx).Sub(oldest[0].SeenAt)))
}
