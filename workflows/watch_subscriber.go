package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// subscriberBatch is the most events in one signal.
const subscriberBatch = 100

// readState is a subscriber's last request, and how far the watch has got with it.
type readState struct {
	Request  wire.ReadRequest `json:"request"`
	Unacked  bool             `json:"unacked,omitempty"`  // the storage has yet to hear of its After
	Unserved bool             `json:"unserved,omitempty"` // it has yet to get events
}

// subscriber is the consumer of a watch that a host began with Subscribe. Each request of the host acknowledges what it
// has read, and gets one batch. Events stay pending until then, so those that a run of the host leaves unread go to its next.
type subscriber struct {
	*readState
	w        *watcher
	requests workflow.ReceiveChannel
}

func (w *watcher) newConsumer(ctx workflow.Context) consumer {
	if w.Subscriber == (wire.Host{}) {
		return bySpec{w}
	}
	return &subscriber{readState: &w.Reading, w: w, requests: workflow.GetSignalChannel(ctx, wire.ReadSignal)}
}

func (*subscriber) served() bool                     { return true }
func (*subscriber) checkSpec(next *spec.Watch) error { return wire.CheckSubscribed(next) }
func (s *subscriber) close()                         { s.receive() }

func (*subscriber) checkReplay() error {
	return invalidf(`this watch's subscriber gets each event once, so a replay would do nothing; "pollkeeper events" prints them`)
}

func (s *subscriber) run(ctx workflow.Context) {
	w := s.w
	workflow.Go(ctx, s.listen)
	if wire.HasServer(ctx) {
		workflow.Go(ctx, s.followHost)
	}
	due := func() bool {
		return w.storage.unavailable() == "" && (s.Unacked || s.Unserved && w.pending() > 0 && w.phase() != givenUp)
	}
	w.whenDue(ctx, "retry delivery", due, &w.Delivery, func() {
		if s.Unacked {
			s.ack(ctx)
		} else {
			s.serve(ctx)
		}
	})
	if ctx.Err() != nil && s.Request.Signal != "" {
		s.answer(ctx, s.Request, nil)
	}
}

// listen takes requests. A cancel waits for its acknowledgement, unless the storage has failed.
func (s *subscriber) listen(ctx workflow.Context) {
	stuck := func() bool { return s.Request.Cancel && s.w.storage.failure() != "" }
	for workflow.Await(ctx, func() bool { return s.requests.Len() > 0 || stuck() }) == nil {
		if s.receive(); stuck() {
			s.leave("its subscriber cancelled it")
			return
		}
	}
}

// receive keeps the latest request of the host's latest run. Signals can overtake each other, so none replaces a cancel.
func (s *subscriber) receive() {
	for request := (wire.ReadRequest{}); s.requests.ReceiveAsync(&request); request = (wire.ReadRequest{}) {
		if request.Host.ID == s.w.Subscriber.ID && !s.Request.Cancel && !request.RunStartedAt.Before(s.Request.RunStartedAt) {
			*s.readState = readState{Request: request, Unacked: true, Unserved: !request.Cancel}
		}
	}
}

func (s *subscriber) ack(ctx workflow.Context) {
	request := s.Request
	s.Unacked = false
	// An event that the storage does not know is from an earlier watch with this ID.
	if request.After != "" {
		if err := s.w.storage.ack(ctx, request.After); err != nil && !isInvalid(err) {
			s.Unacked = true
		}
	}
	if request.Cancel {
		s.leave("its subscriber cancelled it")
	}
}

func (s *subscriber) serve(ctx workflow.Context) {
	w, request := s.w, s.Request
	switch result := w.fetch(ctx, subscriberBatch); {
	case len(result.Events) > 0 && !s.Unacked && s.Unserved:
		w.Delivery, s.Unserved = refusals{}, false
		s.answer(ctx, request, result.Events)
	case result.Refusal != "" && ctx.Err() == nil:
		w.refused(ctx, &w.Delivery, "delivery", result)
		w.giveUpIfFinal(ctx, "delivery", result)
	}
}

// answer signals the host's current run, which is another one after a reset. A run that has not asked does not read the signal.
func (*subscriber) answer(ctx workflow.Context, request wire.ReadRequest, events []spec.Event) {
	signalHost(ctx, workflow.Execution{ID: request.Host.ID}, request.Signal, wire.Reading{Events: events})
}

// followHost ends the watch when its host has ended. A parent close policy would also do so at each continue-as-new.
func (s *subscriber) followHost(ctx workflow.Context) {
	ctx = workflow.WithActivityOptions(ctx, wire.UntilEnded("the end of the subscriber"))
	if workflow.ExecuteActivity(ctx, wire.HostEndActivity, s.w.Subscriber).Get(ctx, nil) == nil { // it is tried until the watch ends
		s.leave("its subscriber has ended")
	}
}

// leave cancels a watch that still has work to do, or may have. The refusal keeps it from waiting for its last deliveries.
func (s *subscriber) leave(why string) {
	if w := s.w; w.Ending == nil || w.pending() > 0 || !w.storage.current() {
		w.end(outcome.End(spec.Cancelled, spec.ReasonRequested, "%s", why))
		w.Delivery, s.Unserved = refusals{Count: 1, Cause: why}, false
	}
}
