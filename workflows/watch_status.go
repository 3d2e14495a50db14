package workflows

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (w *watcher) warn(ctx workflow.Context, warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(w.Warnings, warning) {
			workflow.GetLogger(ctx).Warn(warning)
			w.Warnings = keepLast(append(w.Warnings, warning), wire.MaxWarnings)
		}
	}
}

func (w *watcher) status(now time.Time) spec.Status {
	status := w.baseStatus(now)
	status.Warnings, status.Advice, status.Unhealthy = w.Warnings, w.Stats.Advice, w.unhealthy(now)
	status.Feed.Pending, status.Feed.Unexpanded = w.pending(), w.storage.unexpanded()
	status.Refused = w.refusedEvent()
	return status
}

func (w *watcher) receipt(ctx workflow.Context) *spec.Receipt {
	status := w.status(now(ctx))
	receipt := newReceipt(ctx, status, w.Ending)
	receipt.Feed, receipt.Advice, receipt.Checkpoint = status.Feed, status.Advice, w.Checkpoint
	receipt.Message = w.withLastFailure(fmt.Sprintf("watching %s: %s; events: %s",
		text.Clip(weburl.Display(w.Spec.Address()), 200), w.Ending.Cause, eventCounts(status.Feed)))
	if n := status.Feed.Unexpanded; n > 0 {
		receipt.Message += fmt.Sprintf("; the next run expands %d listed items", n)
	}
	if cause := w.Delivery.Cause; cause != "" && w.pending() > 0 && !strings.Contains(receipt.Message, cause) {
		receipt.Message += "; delivery is refused: " + cause
	}
	if failure := w.storage.failure(); failure != "" {
		receipt.Message += "; the store has failed: " + failure
	}
	return receipt
}

func eventCounts(feed *spec.Feed) string {
	counts := fmt.Sprintf("%d delivered, %d pending", feed.Delivered, feed.Pending)
	if feed.Rejected > 0 {
		counts += fmt.Sprintf(", %d rejected", feed.Rejected)
	}
	if feed.Skipped > 0 {
		counts += fmt.Sprintf(", %d skipped", feed.Skipped)
	}
	return counts
}
