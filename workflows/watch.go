package workflows

import (
	"cmp"
	"encoding/json"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/decide/wake"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// watchState is what a watch carries across continue-as-new.
type watchState struct {
	pollState
	wire.WatchOptions
	Checkpoint string     `json:"checkpoint,omitempty"`
	Stats      feed.Stats `json:"tally"`
	Warnings   []string   `json:"warnings,omitempty"`
	Delivery   refusals   `json:"delivery,omitzero"`
	Polled     int64      `json:"polled,omitempty"` // the number of the last event that polling queued

	Round  wake.Round `json:"round,omitzero"`
	Pokes  int        `json:"pokes,omitempty"`
	Poking refusals   `json:"poking,omitzero"`

	LastEventAt     time.Time `json:"last_event_at,omitzero"`
	FullSince       time.Time `json:"full_since,omitzero"`
	LoggedUnhealthy bool      `json:"sick,omitempty"` // it was last logged as unhealthy
}

type watcher struct {
	loop
	written spec.Watch
	*run.Watch
	watchState

	feed         *feed.Feed
	full         bool // the inbox is full
	pushRefused  bool // a push did not fit, and nothing has left the inbox since
	closed       bool // read only by phase, which it makes closing
	readerSeenAt time.Time
	readerLeft   bool
	pokeAt       time.Time // when the next poke is due, while wake waits for it
	pokePlan     wake.Plan // the plan that pokeAt was worked out for
}

// runWatch is the workflow pollkeeper.Watch. Users pass only the spec.
func (o Options) runWatch(ctx workflow.Context, input json.RawMessage, state watchState) (*spec.Receipt, error) {
	w, err := o.newWatcher(ctx, input, state)
	if err != nil {
		return nil, err
	}
	// Pending events are still delivered after a cancel.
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
	finished := w.phase() != polling && w.drain(ctx, lasting)
	if w.closed = true; finished {
		stopSending()
	}
	senders.Wait(lasting)
	awaitHandlers(ctx)
	if ctx.Err() != nil && !finished { // a request to cancel would not reach the next run
		w.end(outcome.Cancelled())
	}

	w.warn(ctx, w.feed.Trim(&w.Spec, now(ctx))...)
	w.Checkpoint = w.feed.Checkpoint(&w.Spec)
	if !finished {
		return nil, workflow.NewContinueAsNewError(ctx, wire.WatchWorkflow, w.written, w.watchState)
	}
	w.show(ctx)
	return w.display.conclude(ctx, w.receipt(ctx), w.Spec.FailWorkflow)
}

func (o Options) newWatcher(ctx workflow.Context, input json.RawMessage, state watchState) (*watcher, error) {
	first := state.Version == 0
	written, err := load[spec.Watch](ctx, input, &state.pollState)
	if err != nil {
		return nil, err
	}
	checkpoint := cmp.Or(state.Checkpoint, written.Checkpoint)
	state.Checkpoint, written.Checkpoint = "", ""

	w := &watcher{written: written, watchState: state, feed: new(feed.Feed)}
	w.Watch = run.NewWatch(written, w.feed, &w.Stats)
	w.loop = loop{poller: w.Watch, meta: &w.Spec.Meta, state: &w.pollState, owner: w, display: o.newDisplay(ctx, written.URL)}
	restored, err := feed.Restore(checkpoint, &w.Spec, wire.Hash(workflow.GetInfo(ctx).OriginalRunID))
	if err != nil {
		return nil, invalid(err)
	}
	*w.feed = *restored
	if first {
		w.feed.Cursor.RestartUsed, w.Polled = false, w.feed.Inbox.Numbered
	}
	w.inboxChanged(ctx)
	return w, nil
}

func (w *watcher) serve(ctx workflow.Context) error {
	revisable := revisable[spec.Watch]{&w.written, w.prepare, w.adopt}
	return cmp.Or(serveStatus(ctx, w.status), w.serveControls(ctx), revisable.serve(ctx, &w.loop), w.serveInbox(ctx), w.servePush(ctx))
}

func (w *watcher) prepare(next *spec.Watch) error {
	next.Checkpoint = ""
	return feed.CheckChange(&w.Spec, new(next.WithDefaults()))
}

func (w *watcher) adopt(ctx workflow.Context) {
	before := w.Spec
	w.Adopt(w.written)
	w.feed.Adapt(&before, &w.Spec)
	if before.Advice != w.Spec.Advice {
		w.Stats.Advice = nil
	}
	if before.Deliver != w.Spec.Deliver {
		w.Delivery = refusals{}
	}
	if before.Wake.Target != w.Spec.Wake.Target {
		w.Round, w.Poking = wake.Round{}, refusals{}
	}
	w.inboxChanged(ctx)
}
