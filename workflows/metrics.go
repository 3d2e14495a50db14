package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// The workflow's metrics handler writes no history, and is silent during a replay.

func countOutcome(ctx workflow.Context, receipt *spec.Receipt) {
	tags := map[string]string{"kind": string(receipt.Kind), "outcome": string(receipt.Outcome), "reason": string(receipt.Reason)}
	workflow.GetMetricsHandler(ctx).WithTags(tags).Counter(wire.OutcomesMetric).Inc(1)
}

// countDelivered counts events that have left the inbox, and times the oldest of them if its time is known.
func (w *watcher) countDelivered(ctx workflow.Context, events int, oldest time.Time) {
	w.Stats.Delivered += events
	handler := workflow.GetMetricsHandler(ctx)
	if handler.Counter(wire.DeliveredMetric).Inc(int64(events)); !oldest.IsZero() {
		handler.Timer(wire.DeliveryLagMetric).Record(max(0, now(ctx).Sub(oldest)))
	}
}
