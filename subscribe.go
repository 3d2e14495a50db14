package pollkeeper

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Subscription is a workflow's reader of a watch. [Subscribe] makes one.
type Subscription struct {
	ctx      workflow.Context // Subscribe's, but never cancelled; only for calls that do not block
	id       string
	bookmark *bookmark        // nil if the watch could not start
	request  wire.ReadRequest // its After leaves out an event that the workflow may still be handling
	sent     workflow.Future  // of the last request
	asked    bool             // that request has yet to get events
	unread   []spec.Event
	result   workflow.Future // the watch's, once it has ended

	ready    workflow.Future // what Ready last returned
	setReady workflow.Settable
}

// Subscribe starts a watch whose events the calling workflow reads with [Subscription.Next], in order and once each.
// It must have no deliver or wake.
//
// An event is done when the workflow comes back for the next, or calls Get or Cancel. Until then it is pending in the
// watch, which makes no request while an event that it has polled is pending.
//
// The watch outlasts a continue-as-new: the same call in the next run goes on after the last event that was read, which is
// noted in the workflow's memo. It is cancelled when ctx is, and within about 30 s when the workflow ends.
//
// Its ID is the spec's, or else comes from the workflow's ID and the URL. It runs on the caller's task queue, or on the one
// in ctx's child workflow options. If it cannot start, the subscription has no events and [Subscription.Get] says why.
func Subscribe(ctx workflow.Context, watch spec.Watch) *Subscription {
	info := workflow.GetInfo(ctx)
	s := &Subscription{id: cmp.Or(watch.ID, info.WorkflowExecution.ID+"/"+wire.IDOf(watch))}
	s.request = wire.ReadRequest{Host: wire.Host{ID: info.WorkflowExecution.ID, FirstRunID: info.FirstRunID}, RunStartedAt: info.WorkflowStartTime}
	s.ctx, _ = workflow.NewDisconnectedContext(ctx)
	child, err := s.open(s.ctx, watch)
	if err != nil {
		failed, set := workflow.NewFuture(ctx)
		set.SetError(err)
		s.result = failed
		return s
	}
	s.proceed()
	workflow.Go(s.ctx, func(ctx workflow.Context) { s.receive(ctx, child) })
	workflow.Go(ctx, func(ctx workflow.Context) {
		if workflow.Await(ctx, s.hasEnded) != nil {
			s.stop()
		}
	})
	return s
}

// Next returns the next event, and blocks until there is one. It reports false once the watch has ended, or if ctx is
// cancelled. [Subscription.Get] then says how the watch ended, which may be a failure.
func (s *Subscription) Next(ctx workflow.Context) (spec.Event, bool) {
	if s.await(ctx, s.isReady); ctx.Err() != nil {
		return spec.Event{}, false
	}
	if len(s.unread) == 0 {
		s.release()
		return spec.Event{}, false
	}
	event := s.unread[0]
	s.unread, s.bookmark.After = s.unread[1:], event.ID
	s.bookmark.save(ctx)
	return event, true
}

// Ready is for a Selector's AddFuture. It is ready once [Subscription.Next] would not block. Get a new one
// after each event has been handled.
func (s *Subscription) Ready() workflow.Future {
	s.proceed()
	if s.ready == nil || s.ready.IsReady() {
		s.ready, s.setReady = workflow.NewFuture(s.ctx)
		s.notify()
	}
	return s.ready
}

// Get blocks until the watch has ended, and returns its receipt. An outcome other than satisfied is an [*OutcomeError].
// A watch waits for its events to be read, so call Get after the last one or after [Subscription.Cancel].
func (s *Subscription) Get(ctx workflow.Context) (spec.Receipt, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	s.await(ctx, s.hasEnded)
	s.release()
	return receiptOf(ctx, s.id, s.result)
}

// Cancel asks the watch to end as cancelled. The events that were not read stay in its checkpoint, or in the store.
//
// Call [Subscription.Get] next, because Temporal drops the request if this run ends first. So a deferred Cancel, or a deferred
// cancel of Subscribe's context, does not end the watch at a continue-as-new, and the next run goes on with it.
func (s *Subscription) Cancel() {
	s.markDone()
	s.stop()
}

// stop cancels the watch. An event that is not done stays pending.
func (s *Subscription) stop() {
	switch s.unread = nil; {
	case s.hasEnded():
		s.release()
	case !s.request.Cancel:
		s.request.Cancel, s.bookmark.Cancelling = true, true
		s.bookmark.save(s.ctx)
		s.ask()
		workflow.Go(s.ctx, func(ctx workflow.Context) {
			_ = s.sent.Get(ctx, nil) // fails only if the watch has ended
			s.release()
		})
	}
}

func (s *Subscription) hasEnded() bool { return s.result != nil }
func (s *Subscription) isReady() bool  { return len(s.unread) > 0 || s.hasEnded() }

func (s *Subscription) notify() {
	if s.ready != nil && !s.ready.IsReady() && s.isReady() {
		s.setReady.Set(nil, nil)
	}
}

// release makes the next Subscribe start a watch, and not go on with this one.
func (s *Subscription) release() {
	if s.bookmark != nil && s.bookmark.Reader != "" {
		s.bookmark.Reader, s.bookmark.Cancelling = "", false
		s.bookmark.save(s.ctx)
	}
}

// await proceeds until done is true or ctx is cancelled. It loops because another coroutine may take the events that come.
func (s *Subscription) await(ctx workflow.Context, done func() bool) {
	for ctx.Err() == nil {
		if s.proceed(); done() {
			return
		}
		_ = workflow.Await(ctx, func() bool { return done() || s.mustAsk() }) // fails only on a cancel
	}
}

// proceed takes the events that were read as done, and asks for more if none is left.
func (s *Subscription) proceed() {
	if s.markDone(); s.mustAsk() {
		s.ask()
	}
}

func (s *Subscription) markDone() {
	if !s.hasEnded() {
		s.request.After = s.bookmark.After
	}
}

func (s *Subscription) mustAsk() bool { return !s.asked && !s.isReady() }

// ask acknowledges the events that are done, and asks for more.
func (s *Subscription) ask() {
	s.sent, s.asked = s.send(s.ctx, s.request), true
}

// send fails only if the watch has ended.
func (s *Subscription) send(ctx workflow.Context, request wire.ReadRequest) workflow.Future {
	return workflow.SignalExternalWorkflow(ctx, s.id, "", wire.ReadSignal, request)
}

// receive takes the watch's events until it has ended. Child is nil if an earlier run started the watch.
func (s *Subscription) receive(ctx workflow.Context, child workflow.Future) {
	checking, stopChecking := workflow.WithCancel(ctx)
	defer stopChecking()
	selector := workflow.NewSelector(ctx)
	ended := func(result workflow.Future) {
		_ = s.sent.Get(ctx, nil) // so that it cannot reach the next watch with this ID
		s.result = result
	}
	selector.AddReceive(workflow.GetSignalChannel(ctx, s.request.Signal), func(signals workflow.ReceiveChannel, _ bool) {
		var reading wire.Reading
		signals.Receive(ctx, &reading)
		if len(reading.Events) == 0 && child == nil {
			selector.AddFuture(s.watchEnd(checking), ended) // the first check's next try may be half a minute away
		} else if len(reading.Events) > 0 && !s.request.Cancel {
			s.unread, s.asked = append(s.unread, reading.Events...), false
		}
	})
	if child != nil {
		selector.AddFuture(child, ended)
	} else {
		selector.AddFuture(s.watchEnd(checking), ended)
	}
	for !s.hasEnded() {
		selector.Select(ctx)
		s.notify()
	}
}
