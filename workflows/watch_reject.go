package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/reject"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// weighRefusal returns the refusal to back off from. It returns none if delivery can go on at once: with a smaller
// batch, or because the event has been skipped or set aside.
func (w *watcher) weighRefusal(ctx workflow.Context, result wire.SendResult) wire.SendResult {
	offer, rule := result.Refused, w.Spec.Deliver.Rejected
	// During a roll, a worker of release 1 may have had this result from a current one's activity, and it always backed off.
	if offer.Event == "" || !w.release.reached(ctx) {
		return result
	} else if offer.Number() <= w.storage.queue().Acked {
		return wire.SendResult{}
	}
	w.Rejections.Note(offer)
	if offer.Rejected == 1 && rule.Sink != "" {
		result.Final = false // the event can be set aside
	}
	switch inRow := w.storage.queue().AsideInRow; {
	case offer.Rejected > 1 && result.RetryAfter <= 0:
		return wire.SendResult{}
	case w.Rejections.Due(rule, inRow):
		return w.setAside(ctx, rule.Sink, wire.Aside{Event: offer.Event, Reason: result.Refusal})
	case w.Rejections.Outage(inRow):
		result.Refusal += fmt.Sprintf(`; %d events in a row were rejected, so none is set aside until the target takes one; "pollkeeper skip" drops this one`, reject.OutageAt)
	}
	return result
}

// setAside gives the oldest event to the sink for rejected events. If that fails, the event stays pending and goes to its target again.
func (w *watcher) setAside(ctx workflow.Context, sink string, aside wire.Aside) wire.SendResult {
	result := w.storage.deliver(ctx, wire.DeliverInput{Target: spec.Target{Sink: sink}, Batch: 1, OneBatch: true, Aside: &aside}, false)
	switch {
	case result.Delivered > 0:
		w.Delivery, w.Rejections = refusals{}, reject.State{}
		workflow.GetLogger(ctx).Warn("event set aside", "event", aside.Event, "sink", sink, "cause", aside.Reason)
		w.show(ctx)
	case result.Refusal != "" && w.Rejections.Last.Number() > w.storage.queue().Acked:
		return wire.SendResult{Refusal: fmt.Sprintf("%s, and the event cannot be set aside: %s", aside.Reason, result.Refusal)}
	}
	return wire.SendResult{}
}

// refusedEvent returns the event at which delivery is stuck, or nil.
func (w *watcher) refusedEvent() *spec.Refused {
	last := w.Rejections.Last
	if w.Delivery.Cause == "" || last.Number() != w.storage.queue().Acked+1 {
		return nil
	}
	return &spec.Refused{Event: last.Event, Key: last.Key, Cause: w.Delivery.Cause, Rejections: w.Rejections.Count}
}

// checkSkip looks at the ID's form too, so that a key such as order-1 is not taken for an event that has gone.
func (w *watcher) checkSkip(event string) error {
	if epoch, _, ok := inbox.ParseID(event); !ok || len(epoch) != len(wire.Hash("")) {
		return invalidf(`this watch has no event %q; give an event's "id", as status and inbox show it`, text.Clip(event, 200))
	}
	if err := w.storage.checkAck(event); err != nil {
		return err
	}
	return w.checkStorage()
}

// skip reports whether the event was pending.
func (w *watcher) skip(ctx workflow.Context, event string) (bool, error) {
	acked := w.storage.queue().Acked
	dropped, err := w.storage.skip(ctx, event)
	if w.storage.queue().Acked > acked {
		w.Delivery = refusals{}
	}
	if dropped {
		w.Delivery.RetryAt = time.Time{} // it may be what a whole batch was refused for
		workflow.GetLogger(ctx).Warn("event skipped", "event", event)
	}
	w.show(ctx)
	return dropped, err
}

// countDropped counts events that have left the inbox undelivered.
func (w *watcher) countDropped(ctx workflow.Context, dropped feed.Dropped) {
	if dropped.Rejected > 0 {
		w.Stats.Rejected += dropped.Rejected
		w.warn(ctx, fmt.Sprintf("the target rejected some events, which are in the sink %q", w.Spec.Deliver.Rejected.Sink))
	}
	if dropped.Skipped > 0 {
		w.Stats.Skipped += dropped.Skipped
		w.warn(ctx, "some events were skipped by hand")
	}
}
