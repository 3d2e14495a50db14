package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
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
		workflow.SetQueryHandlerWithOptions(ctx, wire.PackedInboxQuery, func() (inbox.Inbox, error) { return w.readableInbox(), nil },
			workflow.QueryHandlerOptions{Description: "All pending events, compressed, for Pollkeeper's own client"}),
		workflow.SetQueryHandlerWithOptions(ctx, wire.CheckpointQuery, func() (string, error) { return w.feed.Checkpoint(&w.Spec), nil },
			workflow.QueryHandlerOptions{Description: "Where a new run would go on from, as after a termination"}),
		message[string, int]{wire.AckUpdate, "Acknowledge the events up to the one with this ID", w.checkAck, w.ack}.serve(ctx, &w.loop),
		message[wire.ReaderStatus, struct{}]{wire.AttendUpdate, "Say that a reader is following the inbox, or has left it", nil, w.noteReader}.serve(ctx, &w.loop),
	)
}

func (w *watcher) readableInbox() inbox.Inbox {
	readable := w.feed.Inbox
	readable.Buffered = nil
	return readable
}

func (w *watcher) oldestEvents(id string) ([]spec.Event, error) {
	oldest, size := []spec.Event{}, 0
	for events, err := range w.feed.Inbox.Events(id, 0) {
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
	if _, err := w.feed.Inbox.Find(event); err != nil {
		return invalidf("%s", text.Clip(err.Error(), 500)) // it quotes the input
	}
	return nil
}

// ack returns how many events are still pending.
func (w *watcher) ack(ctx workflow.Context, event string) (int, error) {
	number, err := w.feed.Inbox.Find(event)
	if err != nil {
		return 0, invalid(err)
	}
	w.readerSeenAt = now(ctx)
	w.markDelivered(ctx, number)
	return w.feed.Inbox.Pending(), nil
}

func (w *watcher) noteReader(ctx workflow.Context, reader wire.ReaderStatus) (struct{}, error) {
	w.HasReader, w.readerSeenAt, w.readerLeft = true, now(ctx), reader.Left
	return struct{}{}, nil
}

// markDelivered removes the events up to a number from the inbox, and counts them.
func (w *watcher) markDelivered(ctx workflow.Context, number int64) {
	w.measureDelivery(ctx, number)
	taken := w.feed.Inbox.Ack(number)
	w.Stats.Delivered, w.pushRefused = w.Stats.Delivered+taken, w.pushRefused && taken == 0
	w.inboxChanged(ctx)
}

// inboxChanged must follow each change to the inbox. It notes whether the inbox is full, and commits the
// cursor unless polled events are still waiting for delivery.
func (w *watcher) inboxChanged(ctx workflow.Context) {
	w.full = recordDecision(ctx, "inbox full", w.feed.Inbox.Bytes() >= inbox.MaxBytes)
	if w.full || w.pushRefused {
		w.FullSince = times.Earliest(w.FullSince, now(ctx))
		w.flushBuffered()
	} else {
		w.FullSince = time.Time{}
	}
	if !w.delivers() || w.feed.Inbox.Acked >= w.Polled {
		w.feed.Cursor.Commit()
	}
}

// flushBuffered makes pending the events that were buffered so that they could go out oldest first.
func (w *watcher) flushBuffered() {
	if len(w.feed.Inbox.Buffered) > 0 {
		w.feed.Inbox.Flush(w.feed.Epoch)
		w.Polled = w.feed.Inbox.Numbered
	}
}
