package workflows

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/reject"
	"github.com/pollkeeper/pollkeeper/internal/decide/wake"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (s *inStore) serve(ctx workflow.Context) error {
	events := func(request wire.EventsRequest) (wire.EventsPage, error) {
		return s.events(request).From(request.Offset), nil
	}
	return cmp.Or(
		workflow.SetQueryHandlerWithOptions(ctx, wire.EventsQuery, events,
			workflow.QueryHandlerOptions{Description: "Some of the events in the store, compressed, for Pollkeeper's own client"}),
		message[wire.ReplayInput, int]{
			wire.ReplayUpdate, `Hand on again the kept events since a time, given as {"since": TIME}`, s.checkReplay, s.replay,
		}.serve(ctx, &s.w.loop),
	)
}

func (s *inStore) rows() *store.Watch {
	known := s.Counts.Handle
	if !s.opened() {
		known.Store = feed.StoreOf(s.origin)
	}
	return s.w.store.Watch(s.name, known)
}

// change makes a transaction for an update, and returns the error for its sender.
func (s *inStore) change(ctx workflow.Context, summary string, result, activity any, args ...any) error {
	err := callStore(ctx, summary, result, activity, append([]any{s.rows()}, args...)...)
	if err == nil {
		return nil
	} else if isInvalid(err) {
		return invalidf("%s", causeOf(err))
	}
	s.fail(ctx, causeOf(err), false)
	return busy(s.unavailable())
}

func (s *inStore) push(ctx workflow.Context, input json.RawMessage) (spec.Pushed, error) {
	var pushed store.Pushed
	if err := s.change(ctx, "store pushed items", &pushed, storePushed, s.w.Spec, input, now(ctx)); err != nil {
		return spec.Pushed{}, err
	}
	s.w.Stats.Duplicates += pushed.Duplicates
	s.w.Stats.Dropped += pushed.Dropped
	s.w.warn(ctx, pushed.Warnings...)
	s.learn(ctx, pushed.Counts, time.Time{})
	return pushed.Pushed, nil
}

func (s *inStore) deliver(ctx workflow.Context, to wire.DeliverInput, _ bool) wire.SendResult {
	to.Store = new(s.Counts.Handle)
	result := s.w.send(ctx, wire.DeliverActivity, fmt.Sprintf("deliver events from %d on", s.Counts.Acked+1), to)
	if result.StoreFailure != "" {
		s.fail(ctx, result.StoreFailure, true)
	} else if result.Delivered > 0 {
		s.worked()
	}
	if result.Counts != nil {
		s.learn(ctx, *result.Counts, result.StoredAt)
	}
	return result
}

// checkAck leaves it to the store to say whether it has the event, as a reader can be ahead of the workflow's counts.
func (*inStore) checkAck(input string) error {
	event, _ := wire.ParseAck(input)
	if _, _, ok := inbox.ParseID(event); !ok {
		return invalidf("this watch has no event %q", text.Clip(input, 200))
	}
	return nil
}

func (s *inStore) ack(ctx workflow.Context, input string) error {
	event, replays := wire.ParseAck(input)
	var acked store.Acked
	err := s.change(ctx, "acknowledge events", &acked, ackEvents, store.Ack{Event: event, Replays: replays})
	s.learn(ctx, acked.Counts, acked.StoredAt)
	return err
}

func (s *inStore) skip(ctx workflow.Context, event string) (bool, error) {
	var skipped store.Skipped
	err := s.change(ctx, "skip an event", &skipped, skipEvent, event)
	s.learn(ctx, skipped.Counts, time.Time{})
	return skipped.WasPending, err
}

func (s *inStore) checkReplay(in wire.ReplayInput) error {
	switch {
	case in.Since.IsZero():
		return invalidf(`a replay takes {"since": TIME}`)
	case s.w.Ending != nil:
		return ended("the watch is ending; start it again to replay its events")
	}
	return cmp.Or(s.w.consumer.checkReplay(), s.w.checkStorage())
}

func (s *inStore) replay(ctx workflow.Context, in wire.ReplayInput) (int, error) {
	var replayed store.Replayed
	err := s.change(ctx, "replay events", &replayed, replayEvents, s.w.Spec.Deliver.Target, in.Since)
	if s.learn(ctx, replayed.Counts, time.Time{}); replayed.Events > 0 {
		s.w.Round = wake.Round{} // the consumer has heard nothing of these
		s.w.Rejections = reject.State{}
	}
	return replayed.Events, err
}

// events answers a query from the store. That writes no history, so no replay depends on it.
func (s *inStore) events(request wire.EventsRequest) wire.EventsPage {
	if s.origin != "" && feed.StoreOf(s.origin) == "" { // the watch has yet to move in
		box, _ := feed.InboxOf(s.origin) // it was checked when the run began
		after, skips := box.Skips.Past(max(box.Acked, request.After))
		box.Batches = slices.DeleteFunc(box.Batches, func(b inbox.Batch) bool { return b.Last() <= after })
		return wire.EventsPage{Batches: box.Batches, After: after, Skips: skips, Counts: s.Counts}
	}
	if !s.opened() && !s.w.closed { // the rows may be those that the run is to replace
		return wire.EventsPage{Unavailable: s.unavailable()}
	}
	//workflowcheck:ignore
	return readEvents(s.rows(), request)
}

func (s *inStore) readable() (inbox.Inbox, error) {
	page := s.events(wire.EventsRequest{})
	if page.Unavailable != "" {
		return inbox.Inbox{}, errors.New(page.Unavailable)
	}
	return page.Inbox(), nil
}
