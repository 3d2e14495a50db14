package activities

import (
	"context"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// deliverStored offers a store's pending events to a target, and acknowledges each batch that it takes.
// It goes on until none is left, one is refused, or it is time to report.
func (a *activities) deliverStored(ctx context.Context, in wire.DeliverInput) (result wire.SendResult, err error) {
	stored := a.storedWatch(ctx, *in.Store)
	// With deliver.body each event is a POST of its own. Acknowledging each one lets a skip or a replay take effect before the next.
	if in.Body != "" {
		in.Batch = 1
	}
	var events []spec.Event
	var replays, skipped int
	for until := time.Now().Add(reportEvery); result.Refusal == "" && time.Now().Before(until) && ctx.Err() == nil; {
		if len(events) == 0 || result.Counts.Replays != replays || result.Counts.Dropped.Skipped != skipped {
			page, err := stored.Events(ctx, wire.EventsRequest{})
			if err != nil {
				return result, err
			}
			result.Counts, replays, skipped = &page.Counts, page.Counts.Replays, page.Counts.Dropped.Skipped
			if events, err = ofFirstEpoch(page, activity.GetInfo(ctx).WorkflowExecution.ID); len(events) == 0 || err != nil {
				return result, err
			}
		}
		sent := a.offer(ctx, in, events)
		result.Refusal, result.RetryAfter, result.Final, result.Refused = sent.Refusal, sent.RetryAfter, sent.Final, sent.Refused
		if result.Events = sent.Events; sent.Delivered == 0 {
			break
		}
		ack := store.Ack{Event: events[sent.Delivered-1].ID, Replays: &replays, Rejected: in.Aside != nil, Sink: in.Target.Sink, Idempotent: sent.Idempotent}
		acked, err := stored.Ack(context.WithoutCancel(ctx), ack)
		if err != nil {
			return result, err
		}
		result.Counts, result.Delivered, events = &acked.Counts, result.Delivered+sent.Delivered, events[sent.Delivered:]
		if result.StoredAt = times.Earliest(result.StoredAt, acked.StoredAt); in.OneBatch {
			break
		}
	}
	return result, nil
}

// ofFirstEpoch returns a page's events as far as they share an epoch, because a file sink looks for repeats within one.
func ofFirstEpoch(page wire.EventsPage, watch string) (events []spec.Event, _ error) {
	if other := slices.IndexFunc(page.Batches, func(b inbox.Batch) bool { return b.Epoch != page.Batches[0].Epoch }); other > 0 {
		page.Batches = page.Batches[:other]
	}
	for more, err := range page.Events(watch) {
		if err != nil {
			return nil, err
		}
		events = append(events, more...)
	}
	return events, nil
}
