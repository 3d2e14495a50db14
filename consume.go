package pollkeeper

import (
	"context"
	"errors"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Consume passes a watch's events to handle, in order and up to batch at a time, and acknowledges
// them when it returns nil. It returns handle's first error, that of a query which cannot succeed, or nil
// once the watch has ended and every event is handled. It outlasts what [Client.Follow] does.
//
// Start the watch with [StartOptions.Consumed], or one that ends at once may offer its events again.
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

	attending      bool
	read           execution // the run as it stood when its inbox was last read
	handled        int64
	unacknowledged string // the last handled event, until the watch knows
}

// catchUp handles what is pending now. It passes over faults that the next call may not meet.
func (r *consumer) catchUp(ctx context.Context) (ended bool, err error) {
	found, err := r.client.describe(ctx, r.id)
	if err != nil || found.suspended {
		return false, unlessTransient(err)
	}
	if found.memo.Running {
		r.attending = r.attending || r.attend(ctx, wire.ReaderStatus{}) == nil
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
			err = r.take(ctx, events[:min(r.batch, len(events))])
		}
		if err != nil {
			return false, err
		}
	}
	return !found.memo.Running, nil
}

func (r *consumer) take(ctx context.Context, events []spec.Event) error {
	busy, done := context.WithCancel(ctx)
	go func() {
		for sleep(busy, wire.ReaderPingEvery); busy.Err() == nil; sleep(busy, wire.ReaderPingEvery) {
			_ = r.attend(busy, wire.ReaderStatus{}) // at worst the watch ends first, and offers these events again
		}
	}()
	err := r.handle(ctx, events)
	if done(); err != nil {
		_ = r.attend(context.WithoutCancel(ctx), wire.ReaderStatus{Left: true}) // if this fails, the watch only ends a little later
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

func (r *consumer) attend(ctx context.Context, attendance wire.ReaderStatus) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := update[struct{}](ctx, r.client, r.id, wire.AttendUpdate, attendance)
	return err
}
