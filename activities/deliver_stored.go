package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// deliverStored offers a store's pending events to a target, and acknowledges each batch that it takes.
// It goes on until none is left, one is refused, or it is time to report.
func (a *activities) deliverStored(ctx context.Context, in wire.DeliverInput) (result wire.SendResult, err error) {
	stored := a.storedWatch(ctx, *in.Store)
	var events []spec.Event
	var replays int
	for until := time.Now().Add(reportEvery); result.Refusal == "" && time.Now().Before(until) && ctx.Err() == nil; {
		if len(events) == 0 || result.Counts.Replays != replays {
			page, err := stored.Events(ctx, wire.EventsRequest{})
			if err != nil {
				return result, err
			}
			result.Counts, replays = &page.Counts, page.Counts.Replays
			if events, err = ofFirstEpoch(page, activity.GetInfo(ctx).WorkflowExecution.ID); len(events) == 0 || err != nil {
				return result, err
			}
		}
		sent := a.offer(ctx, in, events)
		result.Refusal, result.RetryAfter, result.Final = sent.Refusal, sent.RetryAfter, sent.Final
		if sent.Delivered == 0 {
			break
		}
		ack := store.Ack{Event: events[sent.Delivered-1].ID, Replays: &replays}
		if sent.Idempotent {
			ack.IdempotentSink = in.Target.Sink
		}
		acked, err := stored.Ack(context.WithoutCancel(ctx), ack)
		if err != nil {
			return result, err
		}
		result.Counts, result.Delivered, events = &acked.Counts, result.Delivered+sent.Delivered, events[sent.Delivered:]
		result.StoredAt = times.Earliest(result.StoredAt, acked.StoredAt)
	}
	return result, nil
}

// ofFirstEpoch returns a page's events as far as they share an epoch, because a file sink looks for repeats within one.
func ofFirstEpoch(page wire.EventsPage, watch string) (events []spec.Event, _ error) {
	for _, batch := range page.Batches {
		if batch.Epoch != page.Batches[0].Epoch {
			break
		}
		more, err := batch.Events(watch, page.After)
		if err != nil {
			return nil, err
		}
		events = append(events, more...)
	}
	return events, nil
}
