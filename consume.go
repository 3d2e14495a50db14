package pollkeeper

import (
	"context"
	"errors"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Consume passes a watch's events to handle, in order and up to batch at a time, and acknowledges them when handle
// returns nil. It returns nil once the watch has ended and every event is handled. It stops at handle's first error or at
// a query that cannot succeed, and keeps trying through the same outages as [Client.Follow].
//
// Start the watch with [StartOptions.Consumed]. Otherwise a watch that ends at once may offer its events again in its next run.
func (c *Client) Consume(ctx context.Context, id string, batch int, handle func(context.Context, []spec.Event) error) error {
	if _, err := c.describeWatch(ctx, id); err != nil {
		return err
	}
	reader := consumer{client: c, id: id, batch: max(batch, 1), handle: handle}
	for range c.changes(ctx, id) {
		if ended, err := reader.catchUp(ctx); ended || err != nil {
			return err
		}
	}
	return ctx.Err()
}

type consumer struct {
	client *Client
	id     string
	batch  int
	handle func(context.Context, []spec.Event) error

	announced      bool      // the watch knows that it has a reader
	read           execution // the run as it stood when its inbox was last read
	handled        int64     // the sequence number of the last handled event
	unacknowledged string    // the ID of that event, until the watch has taken the acknowledgement
}

// catchUp handles the events that are pending now. It ignores transient errors, because it will be called again.
func (r *consumer) catchUp(ctx context.Context) (ended bool, err error) {
	found, err := r.client.describe(ctx, r.id)
	if err != nil || found.suspended {
		return false, unlessTransient(err)
	}
	if found.memo.Running {
		r.announced = r.announced || r.heartbeat(ctx, wire.ReaderStatus{}) == nil
		if err := r.acknowledge(ctx); err != nil || found.sameAs(r.read) {
			return false, unlessTransient(err)
		}
	}
	box, err := r.client.inboxOf(ctx, found)
	if err != nil && found.memo.Running {
		err = r.client.unanswered(ctx, found, err)
	}
	if err != nil {
		return false, unlessTransient(err)
	}
	r.read = found
	for events, err := range box.Events(r.id, r.handled) {
		for ; err == nil && len(events) > 0; events = events[min(r.batch, len(events)):] {
			err = r.handleBatch(ctx, events[:min(r.batch, len(events))])
		}
		if err != nil {
			return false, err
		}
	}
	return !found.memo.Running, nil
}

func (r *consumer) handleBatch(ctx context.Context, events []spec.Event) error {
	busy, done := context.WithCancel(ctx)
	go func() {
		for times.Sleep(busy, wire.ReaderPingEvery) == nil {
			_ = r.heartbeat(busy, wire.ReaderStatus{}) // at worst the watch ends first, and offers these events again
		}
	}()
	err := r.handle(ctx, events)
	if done(); err != nil {
		_ = r.heartbeat(context.WithoutCancel(ctx), wire.ReaderStatus{Left: true}) // if this fails, the watch only ends a little later
		return err
	}
	r.unacknowledged = events[len(events)-1].ID
	_, r.handled, _ = inbox.ParseID(r.unacknowledged)
	return unlessTransient(r.acknowledge(ctx))
}

func (r *consumer) acknowledge(ctx context.Context) error {
	if r.unacknowledged == "" {
		return nil
	}
	_, err := update[int](ctx, r.client, r.id, wire.AckUpdate, r.unacknowledged)
	if err == nil || errors.Is(err, ErrEnded) {
		r.unacknowledged, err = "", nil
	}
	return err
}

// heartbeat tells the watch whether its reader is still there. A watch that is ending waits for its reader.
func (r *consumer) heartbeat(ctx context.Context, status wire.ReaderStatus) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := update[struct{}](ctx, r.client, r.id, wire.AttendUpdate, status)
	return err
}
