package workflows

import (
	"cmp"
	"encoding/json"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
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

	LastEventAt time.Time `json:"last_event_at,omitzero"`
	FullSince   time.Time `json:"full_since,omitzero"`
	Sick        bool      `json:"sick,omitempty"` // it was last logged as unhealthy
}

type watcher struct {
	poller
	written spec.Watch
	spec    spec.Watch // with defaults
	watchState

	feed       *feed.Feed
	inFlight   feed.Task // that the next reply answers
	full       bool      // the inbox is full
	crowded    bool      // a push did not fit, and nothing has left the inbox since
	closing    bool      // the run is about to end or continue as new, so nothing new may start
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
		w.Stats.Advice = nil
	}
	if before.Deliver != w.spec.Deliver {
		w.Delivery = refusals{}
	}
	if before.Wake.Target != w.spec.Wake.Target {
		w.Round, w.Poking = wake.Round{}, refusals{}
	}
	w.settle(ctx)
}
