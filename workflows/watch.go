package workflows

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/feed"
	"github.com/pollkeeper/pollkeeper/internal/meter"
	"github.com/pollkeeper/pollkeeper/internal/text"
	"github.com/pollkeeper/pollkeeper/internal/wake"
	"github.com/pollkeeper/pollkeeper/internal/weburl"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const maxWarnings = 20

// watchState is what a watch carries across continue-as-new.
type watchState struct {
	pollState
	wire.WatchOptions
	Checkpoint string     `json:"checkpoint,omitempty"`
	Tally      feed.Tally `json:"tally"`
	Warnings   []string   `json:"warnings,omitempty"`
	Delivery   refusals   `json:"delivery,omitzero"`
	Polled     int64      `json:"polled,omitempty"` // the number of the last event that polling queued

	Round  wake.Round `json:"round,omitzero"`
	Pokes  int        `json:"pokes,omitempty"`
	Poking refusals   `json:"poking,omitzero"`

	LastEventAt time.Time `json:"last_event_at,omitzero"`
	FullSince   time.Time `json:"full_since,omitzero"`
	Sick        bool      `json:"sick,omitempty"` // as last logged
}

type watcher struct {
	poller
	written spec.Watch
	spec    spec.Watch // with defaults
	watchState

	feed       *feed.Feed
	request    feed.Request // in flight
	full       bool         // the inbox is
	crowded    bool         // a push did not fit, and nothing has left the inbox since
	closing    bool         // the run is about to end or continue as new, so nothing new may start
	attendedAt time.Time
	readerLeft bool
	pokeAt     time.Time // of the poke that is being waited for
	pokePlan   wake.Plan // that pokeAt was worked out for
}

// runWatch is the workflow pollkeeper.Watch. Users pass only the spec.
func (o Options) runWatch(ctx workflow.Context, input json.RawMessage, state watchState) (*spec.Receipt, error) {
	w, err := o.newWatcher(ctx, input, state)
	if err != nil {
		return nil, err
	}
	// What is in the inbox is still handed on after a cancel.
	lasting, _ := workflow.NewDisconnectedContext(ctx)
	if err := w.serve(lasting); err != nil {
		return nil, err
	}
	sending, stopSending := workflow.WithCancel(lasting)
	senders := workflow.NewWaitGroup(ctx)
	senders.Go(sending, w.deliver)
	senders.Go(sending, w.wake)
	senders.Go(sending, w.monitor)

	w.drive(ctx)
	finished := w.Ending != nil && w.drain(ctx, lasting)
	if w.closing = true; finished {
		stopSending()
	}
	senders.Wait(lasting)
	awaitHandlers(ctx)
	if ctx.Err() != nil && !finished { // a request to cancel would not reach the next run
		w.Ending = cancelled()
	}

	w.warn(ctx, w.feed.Trim(&w.spec, now(ctx))...)
	w.Checkpoint = w.feed.Checkpoint(&w.spec)
	if !finished {
		return nil, workflow.NewContinueAsNewError(ctx, wire.WatchWorkflow, w.written, w.watchState)
	}
	w.show(ctx)
	return w.board.conclude(ctx, w.receipt(ctx), w.spec.FailWorkflow)
}

func (o Options) newWatcher(ctx workflow.Context, input json.RawMessage, state watchState) (*watcher, error) {
	first := state.Version == 0
	written, err := load[spec.Watch](ctx, input, &state.pollState)
	if err != nil {
		return nil, err
	}
	checkpoint := cmp.Or(state.Checkpoint, written.Checkpoint)
	state.Checkpoint, written.Checkpoint = "", ""

	w := &watcher{written: written, spec: written.WithDefaults(), watchState: state}
	w.poller = poller{kind: spec.KindWatch, meta: &w.spec.Meta, endpoint: &w.spec.Endpoint, state: &w.pollState, subject: w, board: o.newBoard(ctx, written.URL)}
	if w.feed, err = feed.Restore(checkpoint, &w.spec, wire.Hash(workflow.GetInfo(ctx).OriginalRunID)); err != nil {
		return nil, invalid(err)
	}
	if first {
		w.feed.Cursor.Restarted, w.Polled = false, w.feed.Inbox.Numbered
	}
	w.settle(ctx)
	return w, nil
}

func (w *watcher) serve(ctx workflow.Context) error {
	revisable := revisable[spec.Watch]{&w.written, w.prepare, w.adopt}
	return cmp.Or(serveStatus(ctx, w.status), w.serveSteering(ctx), revisable.serve(ctx, &w.poller), w.serveInbox(ctx), w.servePush(ctx))
}

func (w *watcher) prepare(next *spec.Watch) error {
	next.Checkpoint = ""
	return feed.CheckChange(&w.spec, new(next.WithDefaults()))
}

func (w *watcher) adopt(ctx workflow.Context) {
	before := w.spec
	w.spec = w.written.WithDefaults()
	w.feed.Adapt(&before, &w.spec)
	if before.Advice != w.spec.Advice {
		w.Tally.Advice = nil
	}
	if before.Deliver != w.spec.Deliver {
		w.Delivery = refusals{}
	}
	if before.Wake.Target != w.spec.Wake.Target {
		w.Round, w.Poking = wake.Round{}, refusals{}
	}
	w.settle(ctx)
}

func (w *watcher) task(now time.Time) wire.Task {
	w.request = w.feed.Cursor.Request(&w.spec, now)
	return wire.Task{Watch: &wire.WatchTask{Spec: w.rules(), Request: w.request}}
}

// rules is the part of the spec that polling activities need.
func (w *watcher) rules() spec.Watch {
	rules := w.written
	rules.Meta, rules.Deliver, rules.Wake = spec.Meta{}, spec.Deliver{}, spec.Wake{}
	return rules
}

// lend keeps the totals, to which pushes and acknowledgements add during the shift.
func (w *watcher) lend(input *wire.ShiftInput) {
	tally := w.Tally
	tally.Feed = spec.Feed{}
	input.Watch, input.Cursor, input.Tally = new(w.rules()), &w.feed.Cursor, &tally
}

func (w *watcher) reclaim(_ workflow.Context, result wire.ShiftResult) {
	result.Tally.Feed = feed.AddShift(w.Tally.Feed, result.Tally.Feed)
	w.Tally, w.feed.Cursor = *result.Tally, *result.Cursor
	if result.Request != nil {
		w.request = *result.Request
	}
}

func (w *watcher) step(ctx workflow.Context, reply wire.Reply) meter.Entry {
	numbered := w.feed.Inbox.Numbered
	step, err := w.feed.Step(&w.spec, &w.Meter, &w.Tally, feed.Exchange{Request: w.request, Attempt: reply.Attempt, Page: reply.Page}, now(ctx))
	must(err)
	if w.feed.Inbox.Numbered > numbered {
		w.Polled, w.LastEventAt = w.feed.Inbox.Numbered, now(ctx)
	}
	if step.Advised {
		workflow.GetLogger(ctx).Warn("webhooks would serve better", "advice", w.Tally.Advice.Message)
	}
	w.warn(ctx, step.Warnings...)
	w.settle(ctx)
	return step.Entry
}

// hold keeps a slow or dead consumer from spending the API's quota.
func (w *watcher) hold() string {
	switch {
	case w.Delivery.Cause != "":
		return "delivery is refused: " + w.Delivery.Cause
	case w.delivers() && w.feed.Inbox.Acked < w.Polled:
		return "events are being delivered"
	case w.full:
		return "the inbox is full"
	}
	return ""
}

func (w *watcher) warn(ctx workflow.Context, warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(w.Warnings, warning) {
			workflow.GetLogger(ctx).Warn(warning)
			w.Warnings = keepLast(append(w.Warnings, warning), maxWarnings)
		}
	}
}

func (w *watcher) status(now time.Time) spec.Status {
	status := w.baseStatus(now)
	status.Warnings, status.Advice, status.Unhealthy = w.Warnings, w.Tally.Advice, w.unhealthy(now)
	status.Last, status.Feed = w.Tally.Observation(), new(w.Tally.Totals(&w.feed.Cursor))
	status.Feed.Pending = w.feed.Inbox.Pending()
	return status
}

func (w *watcher) receipt(ctx workflow.Context) *spec.Receipt {
	status := w.status(now(ctx))
	receipt := newReceipt(ctx, status, w.Ending)
	receipt.Feed, receipt.Advice, receipt.Checkpoint = status.Feed, status.Advice, w.Checkpoint
	receipt.Message = w.withLastFailure(fmt.Sprintf("watching %s: %s; events: %d delivered, %d pending",
		text.Clip(weburl.Display(w.spec.URL), 200), w.Ending.Cause, status.Feed.Delivered, status.Feed.Pending))
	return receipt
}

// must panics on a fault in data that only Pollkeeper writes. That fails the workflow task and keeps the run.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
