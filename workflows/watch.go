package workflows

import (
	"cmp"
	"encoding/json"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/reject"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/decide/wake"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// watchState is what a watch carries across continue-as-new.
type watchState struct {
	pollState
	wire.WatchOptions
	Checkpoint string       `json:"checkpoint,omitempty"`
	Stats      feed.Stats   `json:"tally"`
	Warnings   []string     `json:"warnings,omitempty"`
	Delivery   refusals     `json:"delivery,omitzero"`
	Rejections reject.State `json:"rejections,omitzero"`
	Polled     int64        `json:"polled,omitempty"` // the number of the last event that polling queued, unless a store has it
	Stored     storeState   `json:"stored,omitzero"`
	Reading    readState    `json:"reading,omitzero"`

	Round  wake.Round `json:"round,omitzero"`
	Pokes  int        `json:"pokes,omitempty"`
	Poking refusals   `json:"poking,omitzero"`

	LastEventAt     time.Time `json:"last_event_at,omitzero"`
	FullSince       time.Time `json:"full_since,omitzero"`
	LoggedUnhealthy bool      `json:"sick,omitempty"` // it was last logged as unhealthy

	Indexed     health    `json:"indexed,omitempty"`     // its PollkeeperClass
	RecoveredAt time.Time `json:"recovered_at,omitzero"` // when that last went from failing to healthy
}

type watcher struct {
	loop
	written spec.Watch
	*run.Watch
	watchState

	storage      storage
	consumer     consumer
	store        *store.Store // the worker's, or nil
	full         bool         // the inbox is full
	pushRefused  bool         // a push did not fit, and nothing has left the inbox since
	closed       bool         // read only by phase, which it makes closing
	readerSeenAt time.Time
	readerLeft   bool
	pokeAt       time.Time // when the next poke is due, while wake waits for it
	pokePlan     wake.Plan // the plan that pokeAt was worked out for
}

// runWatch is the workflow pollkeeper.Watch. Users pass only the spec.
func (r runner) runWatch(ctx workflow.Context, input json.RawMessage, state watchState) (*spec.Receipt, error) {
	w, err := r.newWatcher(ctx, input, state)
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
	senders.Go(sending, w.consumer.run)
	senders.Go(sending, w.wake)
	senders.Go(sending, w.monitor)
	senders.Go(sending, w.storage.keep)
	senders.Go(sending, w.indexHealth)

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

	w.consumer.close()
	w.Checkpoint = w.storage.close(ctx)
	if !finished {
		return nil, workflow.NewContinueAsNewError(ctx, wire.WatchWorkflow, w.written, w.watchState)
	}
	w.show(ctx)
	return w.display.conclude(ctx, w.receipt(ctx), w.Spec.FailWorkflow)
}

func (r runner) newWatcher(ctx workflow.Context, input json.RawMessage, state watchState) (*watcher, error) {
	first := state.Version == 0
	written, err := load[spec.Watch](ctx, input, &state.pollState)
	if err != nil {
		return nil, err
	}
	checkpoint := cmp.Or(state.Checkpoint, written.Checkpoint)
	state.Checkpoint, written.Checkpoint = "", ""
	w := &watcher{written: written, watchState: state, store: r.store}
	w.loop = loop{state: &w.pollState, owner: w, display: r.newDisplay(ctx, written.Address())}
	w.display.health = w.Indexed
	w.consumer = w.newConsumer(ctx)
	if err := w.consumer.checkSpec(&written); err != nil {
		return nil, invalid(err)
	}
	if written.Store {
		err = w.keepInStore(ctx, checkpoint)
	} else {
		err = w.keepInHistory(ctx, checkpoint, first)
	}
	if err != nil {
		return nil, err
	}
	w.meta = &w.Spec.Meta
	return w, nil
}

// runEpoch returns text that no other run has.
func runEpoch(ctx workflow.Context) string { return wire.Hash(wire.OriginalRunID(ctx)) }

func (w *watcher) serve(ctx workflow.Context) error {
	return cmp.Or(serveStatus(ctx, w.status), w.serveControls(ctx), w.revisable(feed.SameURL).serve(ctx, &w.loop),
		w.serveInbox(ctx), w.servePush(ctx), w.storage.serve(ctx),
		w.revisable(feed.AnyURL).serveUpdate(ctx, &w.loop, wire.KeepPlaceUpdate, "Replace the spec, url included, and keep the keys and the watermark"))
}

func (w *watcher) revisable(rule feed.URLRule) revisable[spec.Watch] {
	prepare := func(next *spec.Watch) error {
		next.Checkpoint = ""
		return cmp.Or(w.consumer.checkSpec(next), feed.CheckChange(new(w.written.WithDefaults()), new(next.WithDefaults()), rule))
	}
	return revisable[spec.Watch]{&w.written, prepare, w.adopt}
}

func (w *watcher) adopt(ctx workflow.Context) {
	before := w.Spec
	w.Adopt(w.written)
	// The rule stays, because a store that is restored may have the old url again. A run's origin is shown from its start.
	if before.URL != w.Spec.URL {
		w.URLRule, w.mustContinue = feed.AnyURL, true
	}
	if before.Advice != w.Spec.Advice {
		w.Stats.Advice = nil
	}
	if before.Deliver != w.Spec.Deliver {
		w.Delivery, w.Rejections = refusals{}, reject.State{}
	}
	if before.Wake.Target != w.Spec.Wake.Target {
		w.Round, w.Poking = wake.Round{}, refusals{}
	}
	w.storage.adapt(ctx, &before)
}
