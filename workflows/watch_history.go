package workflows

import (
	"encoding/json"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// inHistory is the storage of a watch with no store. The workflow has the whole feed, and its checkpoint carries it to the next run.
type inHistory struct {
	w    *watcher
	feed *feed.Feed
}

func (w *watcher) keepInHistory(ctx workflow.Context, checkpoint string, first bool) error {
	restored, err := feed.Restore(checkpoint, new(w.written.WithDefaults()), runEpoch(ctx), w.URLRule)
	if err != nil {
		return invalid(err)
	}
	h := &inHistory{w: w, feed: restored}
	w.Watch = run.NewWatch(w.written, h.feed, &w.Stats)
	w.storage, w.poller = h, w.Watch
	if first {
		h.feed.Cursor.RestartUsed, w.Polled = false, h.feed.Inbox.Numbered
	}
	h.inboxChanged(ctx)
	return nil
}

func (*inHistory) serve(workflow.Context) error { return nil }

// keep frees the rows that an earlier run may have left in a store, if this one started afresh without it.
func (h *inHistory) keep(ctx workflow.Context) {
	if h.w.Fresh && h.w.release.reached(ctx) {
		h.w.Fresh = false
		if err := callStore(ctx, "forget the watch", nil, forgetIfStored, h.w.store, storeName(ctx)); err != nil {
			h.w.warn(ctx, "if this watch has had rows in the worker's store, they are still there: "+causeOf(err))
		}
	}
}

func (h *inHistory) queue() feed.Queue {
	box := &h.feed.Inbox
	return feed.Queue{Numbered: box.Numbered, Polled: h.w.Polled, Acked: box.Acked, Gaps: len(box.Skips), AsideInRow: box.AsideInRow}
}

func (h *inHistory) awaited() int64    { return h.w.Polled }
func (h *inHistory) unexpanded() int   { return h.feed.Expansion.Waiting() }
func (h *inHistory) walking() bool     { return h.feed.Cursor.Walking() }
func (*inHistory) current() bool       { return true }
func (*inHistory) problems() []problem { return nil }
func (*inHistory) lost()               {}

func (*inHistory) unavailable() string { return "" }
func (*inHistory) failure() string     { return "" }

func (h *inHistory) poll(ctx workflow.Context) {
	if h.unexpanded() > 0 {
		h.expand(ctx)
	} else {
		h.w.loop.poll(ctx)
	}
}

func (h *inHistory) step(ctx workflow.Context, reply run.Reply) run.Result {
	w, numbered := h.w, h.feed.Inbox.Numbered
	step := w.Step(&w.Meter, reply, now(ctx))
	w.pushRefused = w.pushRefused && reply.Fetched == nil // a push may fit where those items were
	if h.feed.Inbox.Numbered > numbered {
		w.Polled, w.LastEventAt = h.feed.Inbox.Numbered, now(ctx)
	}
	h.inboxChanged(ctx)
	return step
}

func (h *inHistory) push(ctx workflow.Context, input json.RawMessage) (spec.Pushed, error) {
	w := h.w
	if w.Spec.Store { // the items would be read under the store's limits
		return spec.Pushed{}, busy("the watch is moving into the store")
	}
	local := forExpressions(ctx, "read pushed items", meter.MaxOverruns)
	var items feed.Items
	if err := workflow.ExecuteLocalActivity(local, readPushed, w.Spec, input).Get(ctx, &items); temporal.IsTimeoutError(err) {
		return spec.Pushed{}, busy("the worker took too long to read the items")
	} else if err != nil {
		return spec.Pushed{}, invalidf("%s", causeOf(err))
	}
	if !recordDecision(ctx, "push fits", h.feed.Fits(&w.Spec, items)) {
		w.pushRefused = true
		h.inboxChanged(ctx)
		return spec.Pushed{}, busy("the inbox is full")
	}
	pushed, err := h.feed.Push(&w.Spec, &w.Stats, items, now(ctx))
	must(err)
	if pushed.Unordered {
		w.wakeups++ // a running shift has the page cache, so end the shift first
		w.whenIdle(ctx, func(workflow.Context) { h.feed.Recheck(pushed.Earliest) })
	}
	w.warn(ctx, pushed.Warnings...)
	h.inboxChanged(ctx)
	return pushed.Pushed, nil
}

func (h *inHistory) adapt(ctx workflow.Context, before *spec.Watch) {
	must(h.feed.Adapt(feed.HashSpec(before), &h.w.Spec, h.w.URLRule)) // the update's check has refused what cannot be followed
	h.w.mustContinue = h.w.mustContinue || h.w.Spec.Store
	if before.Deliver != h.w.Spec.Deliver {
		h.feed.Inbox.AsideInRow = 0
	}
	h.inboxChanged(ctx)
}

func (h *inHistory) flush() {
	if len(h.feed.Inbox.Buffered) > 0 {
		h.feed.Inbox.Flush(h.feed.Epoch)
		h.w.Polled = h.feed.Inbox.Numbered
	}
}

func (h *inHistory) deliver(ctx workflow.Context, to wire.DeliverInput, bulk bool) wire.SendResult {
	limit := to.Batch
	if bulk {
		limit = h.feed.Inbox.Pending()
	}
	var err error
	to.Events, err = h.feed.Inbox.Next(limit)
	must(err)
	result := h.w.send(ctx, wire.DeliverActivity, fmt.Sprintf("deliver events %d to %d", to.Events.First, to.Events.Last()), to)
	if result.Delivered > 0 && to.Aside != nil {
		h.drop(ctx, to.Events.First, feed.Dropped{Rejected: 1})
	} else if result.Delivered > 0 {
		h.markDelivered(ctx, to.Events.First+int64(result.Delivered)-1)
	}
	return result
}

func (h *inHistory) readable() (inbox.Inbox, error) {
	readable := h.feed.Inbox
	readable.Buffered = nil
	return readable, nil
}

func (h *inHistory) checkAck(event string) error {
	if _, err := h.feed.Inbox.Find(event); err != nil {
		return invalidf("%s", text.Clip(err.Error(), 500)) // it quotes the input
	}
	return nil
}

func (h *inHistory) ack(ctx workflow.Context, event string) error {
	number, err := h.feed.Inbox.Find(event)
	if err != nil {
		return invalid(err)
	}
	h.markDelivered(ctx, number)
	return nil
}

func (h *inHistory) skip(ctx workflow.Context, event string) (bool, error) {
	number, err := h.feed.Inbox.Find(event)
	if err != nil {
		return false, invalid(err)
	}
	return h.drop(ctx, number, feed.Dropped{Skipped: 1}), nil
}

// drop removes one event from the inbox and counts it, if it is pending.
func (h *inHistory) drop(ctx workflow.Context, number int64, as feed.Dropped) bool {
	if !h.feed.Inbox.Skip(number) {
		return false
	}
	h.feed.Inbox.AsideInRow += as.Rejected
	h.w.countDropped(ctx, as)
	h.w.pushRefused = false
	h.inboxChanged(ctx)
	return true
}

// markDelivered removes the events up to a number from the inbox, and counts them.
func (h *inHistory) markDelivered(ctx workflow.Context, number int64) {
	if box := &h.feed.Inbox; number > box.Acked {
		oldest := h.oldestSeenAt()
		h.w.countDelivered(ctx, box.Ack(number), oldest)
		h.w.pushRefused, box.AsideInRow = false, 0
	}
	h.inboxChanged(ctx)
}

func (h *inHistory) oldestSeenAt() time.Time {
	batch, err := h.feed.Inbox.Next(1)
	must(err)
	oldest, err := batch.Events("", 0)
	must(err)
	return oldest[0].SeenAt
}

// inboxChanged must follow each change to the inbox. It notes whether the inbox is full, and commits the
// cursor unless polled events are still waiting for delivery.
func (h *inHistory) inboxChanged(ctx workflow.Context) {
	w := h.w
	if w.noteFull(ctx, recordDecision(ctx, "inbox full", h.feed.Inbox.Bytes() >= inbox.MaxBytes)); !w.FullSince.IsZero() {
		h.flush()
	}
	if e := &h.feed.Expansion; len(e.Listed.Buffered) > 0 && recordDecision(ctx, "listed items full", e.BufferIsFull(&w.Spec)) {
		e.Flush()
	}
	if !w.delivers() || h.feed.Inbox.Acked >= w.Polled {
		h.feed.Commit()
	}
	w.followUnexpanded(ctx)
}

func (h *inHistory) close(ctx workflow.Context) string {
	h.w.warn(ctx, h.feed.Trim(&h.w.Spec, now(ctx))...)
	return h.checkpoint()
}

func (h *inHistory) checkpoint() string { return h.feed.Checkpoint(&h.w.Spec) }
