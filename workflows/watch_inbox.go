package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// readerTimeout is how long an ending watch waits for a sign of life from the reader of its inbox.
	readerTimeout = 10 * time.Second
	// The plain inbox query gives about this much at a time, as stored.
	inboxQueryBytes = 512 << 10
)

func (w *watcher) serveInbox(ctx workflow.Context) error {
	id := workflow.GetInfo(ctx).WorkflowExecution.ID
	return cmp.Or(
		workflow.SetQueryHandlerWithOptions(ctx, wire.InboxQuery, func() ([]spec.Event, error) { return w.oldestEvents(id) },
			workflow.QueryHandlerOptions{Description: "The oldest pending events"}),
		workflow.SetQueryHandlerWithOptions(ctx, wire.PackedInboxQuery, w.storage.readable,
			workflow.QueryHandlerOptions{Description: "Pending events, compressed, for Pollkeeper's own client"}),
		workflow.SetQueryHandlerWithOptions(ctx, wire.CheckpointQuery, func() (string, error) { return w.storage.checkpoint(), nil },
			workflow.QueryHandlerOptions{Description: "Where a new run would go on from, as after a termination"}),
		message[string, int]{wire.AckUpdate, "Acknowledge the events up to the one with this ID", w.checkAck, w.ack}.serve(ctx, &w.loop),
		message[string, bool]{wire.SkipUpdate, "Drop the pending event with this ID", w.checkSkip, w.skip}.serve(ctx, &w.loop),
		message[wire.ReaderStatus, struct{}]{wire.AttendUpdate, "Say that a reader is following the inbox, or has left it", nil, w.noteReader}.serve(ctx, &w.loop),
	)
}

func (w *watcher) oldestEvents(id string) ([]spec.Event, error) {
	box, err := w.storage.readable()
	if err != nil {
		return nil, err
	}
	oldest, size := []spec.Event{}, 0
	for events, err := range box.Events(id, 0) {
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			switch size += wire.StoredSize(event) + len(","); {
			case size > wire.MaxPayloadBytes && len(oldest) == 0:
				return nil, invalidf(`event %s %s; read it with "pollkeeper inbox" or Client.Inbox`, event.ID, wire.OverLimit(size))
			case size > wire.MaxPayloadBytes:
				return oldest, nil
			case size > inboxQueryBytes:
				return append(oldest, event), nil
			}
			oldest = append(oldest, event)
		}
	}
	return oldest, nil
}

func (w *watcher) checkAck(event string) error {
	if w.delivers() {
		return invalidf("this watch delivers its events itself, so an acknowledgement would lose them")
	}
	return cmp.Or(w.storage.checkAck(event), w.checkStorage())
}

// checkStorage asks the sender of an update to try again if the storage cannot take it now.
func (w *watcher) checkStorage() error {
	if why := w.storage.unavailable(); why != "" {
		return busy(why)
	}
	return nil
}

// ack returns how many events are still pending.
func (w *watcher) ack(ctx workflow.Context, event string) (int, error) {
	w.readerSeenAt = now(ctx)
	err := w.storage.ack(ctx, event)
	return w.pending(), err
}

func (w *watcher) noteReader(ctx workflow.Context, reader wire.ReaderStatus) (struct{}, error) {
	w.HasReader, w.readerSeenAt, w.readerLeft = true, now(ctx), reader.Left
	return struct{}{}, nil
}

func (w *watcher) pending() int { return w.storage.queue().Pending() }

func (w *watcher) noteFull(ctx workflow.Context, full bool) {
	if w.full = full; full || w.pushRefused {
		w.FullSince = times.Earliest(w.FullSince, now(ctx))
	} else {
		w.FullSince = time.Time{}
	}
}
