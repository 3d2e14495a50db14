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
	handled        int64     // the number of the last handled event, until the watch has taken the acknowledgement
	unacknowledged string    // that acknowledgement, for as long as it is worth sending
	replays        *int      // how many the watch had had when its events were last read, if it has a store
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
	for {
		page, err := r.client.eventsOf(ctx, found, wire.EventsRequest{After: r.handled})
		if err != nil {
			return r.unread(ctx, found, err)
		}
		if err := r.handlePage(ctx, page); err != nil {
			return false, err
		}
		if len(page.Batches) == 0 || !found.memo.Store {
			r.read = found
			return !found.memo.Running, nil
		}
	}
}

// unread is the result of catchUp when the events could not be read.
func (r *consumer) unread(ctx context.Context, found execution, err error) (ended bool, _ error) {
	switch {
	case found.memo.Running:
		return false, unlessTransient(r.client.unanswered(ctx, found, err))
	case !errors.Is(err, errNoAnswer):
		return false, unlessTransient(err)
	}
	// The watch has ended while its store is down, which may last. Its next run offers any events again.
	if receipt, unknown := r.client.receiptOf(ctx, found); unknown == nil && receipt.Feed.Pending == 0 {
		return true, nil
	}
	return false, err
}

func (r *consumer) handlePage(ctx context.Context, page wire.EventsPage) error {
	r.replays = nil
	if page.Counts.Store != "" {
		r.replays = &page.Counts.Replays
	}
	for events, err := range page.Events(r.id) {
		for ; err == nil && len(events) > 0; events = events[min(r.batch, len(events)):] {
			err = r.handleBatch(ctx, events[:min(r.batch, len(events))])
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	if r.replays != nil {
		r.unacknowledged = wire.AckAsOf(r.unacknowledged, *r.replays)
	}
	return unlessTransient(r.acknowledge(ctx))
}

func (r *consumer) acknowledge(ctx context.Context) error {
	if r.unacknowledged == "" {
		return nil
	}
	_, err := update[int](ctx, r.client, r.id, wire.AckUpdate, r.unacknowledged)
	if err == nil {
		r.handled = 0 // a replay may make earlier events pending again
	}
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
