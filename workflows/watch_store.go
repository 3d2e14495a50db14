package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// A store's inbox is full at this many pending events. With a reader it is full sooner, as a watch that is told to stop waits for that reader.
const maxStoredPending, maxReadPending = 1_000_000, 10_000

// storeState is what a watch with a store carries across continue-as-new.
type storeState struct {
	Counts         feed.Counts  `json:"counts"`
	Counted        int64        `json:"counted,omitempty"`        // how much of Counts.Delivered is in the run's totals, or from before the run
	CountedDropped feed.Dropped `json:"counted_dropped,omitzero"` // the same for Counts.Dropped
	// Open is false until the store has taken the present spec, and after any failure or lost activity until it has begun a new epoch.
	Open    bool `json:"open,omitempty"`
	Current bool `json:"current,omitempty"` // no activity has been lost since it was last opened
	// Failures are the store's. Lasting says that opening it does not show them to be over, because an
	// activity met them: its worker may have another store, or the disk may be full.
	Failures refusals `json:"failures,omitzero"`
	Lasting  bool     `json:"lasting,omitempty"`
	Pages    int      `json:"pages,omitempty"` // how many the next Walk activity should be allowed
	// NewDeliver is set from an update of deliver until the store has been opened with it.
	NewDeliver bool `json:"new_deliver,omitempty"`
}

// inStore is the storage of a watch with store: true. The workflow has only counts. Activities read and deliver pages
// and events, and local activities make the store's short transactions.
type inStore struct {
	*storeState
	w      *watcher
	poller run.InStore
	name   store.Name
	origin string // the checkpoint that the run began with, until the store has taken it

	polledBefore int64 // Counts.Polled as the last Walk activity began
	closings     int   // how often Open has been cleared
	refused      bool  // the store cannot go on with this spec or checkpoint
}

func (w *watcher) keepInStore(ctx workflow.Context, checkpoint string) error {
	origin, err := feed.Restore(checkpoint, new(w.written.WithDefaults()), "", w.URLRule)
	if err != nil {
		return invalid(err)
	}
	w.Watch = run.NewWatch(w.written, nil, &w.Stats)
	s := &inStore{storeState: &w.Stored, w: w, poller: run.InStore{Watch: w.Watch, Counts: &w.Stored.Counts}, name: storeName(ctx), origin: checkpoint}
	w.storage, w.poller, w.display.stored = s, s.poller, true
	if !s.opened() { // until the store answers, the checkpoint says what is pending
		s.Counts.Queue = feed.Queue{Numbered: origin.Inbox.Numbered, Acked: origin.Inbox.Acked, Gaps: len(origin.Inbox.Skips)}
	}
	s.learn(ctx, s.Counts, time.Time{})
	return nil
}

// keep opens the watch in the store whenever that is needed. It waits until no request is in flight, whose page a new epoch would turn away.
func (s *inStore) keep(ctx workflow.Context) {
	w := s.w
	due := func() bool { return (!s.Open || w.Ending != nil && s.Counts.Buffered) && !w.inFlight && !s.refused }
	w.whenDue(ctx, "retry the store", due, &s.Failures, func() { s.open(ctx) })
}

func (s *inStore) open(ctx workflow.Context) {
	w, closings := s.w, s.closings
	opening := store.Opening{Spec: w.Spec, Known: s.Counts.Handle, Checkpoint: s.origin, Fresh: w.Fresh, URLRule: w.URLRule, NewDeliver: s.NewDeliver, Ending: w.Ending != nil, Now: now(ctx)}
	var opened store.Opened
	if err := callStore(ctx, "open the store", &opened, openWatch, w.store, s.name, opening); isInvalid(err) {
		s.refused, s.Counts.Queue = true, feed.Queue{}
		w.end(outcome.End(spec.ObservationError, spec.ReasonRefused, "%s", causeOf(err)))
		return
	} else if err != nil {
		s.fail(ctx, causeOf(err), false)
		return
	}
	if !s.opened() || opened.Counts.Delivered < s.Counted {
		s.Counted = opened.Counts.Delivered
	}
	if !s.opened() {
		s.CountedDropped = opened.Counts.Dropped
	}
	s.Open, s.Current, s.origin, w.Fresh = closings == s.closings, true, "", false
	s.NewDeliver = s.NewDeliver && !s.Open
	if !s.Lasting {
		s.Failures = refusals{}
	}
	if w.written.Dedup.MaxKeys != 0 {
		w.warn(ctx, "dedup.max_keys has no effect, because a store keeps every key")
	}
	w.warn(ctx, opened.Warnings...)
	s.learn(ctx, opened.Counts, time.Time{})
	w.show(ctx)
}

// opened reports whether the store has ever answered this run.
func (s *inStore) opened() bool { return s.Counts.Handle != feed.Handle{} }

func (s *inStore) reopen() { s.Open, s.closings = false, s.closings+1 }

// fail holds the watch until the store has been opened again. A transaction whose commit failed may still have been made.
func (s *inStore) fail(ctx workflow.Context, cause string, lasting bool) {
	s.lost()
	s.Lasting = s.Lasting || lasting
	s.w.refused(ctx, &s.Failures, "store", wire.SendResult{Refusal: cause})
}

// worked notes that the store has taken a page or a delivery.
func (s *inStore) worked() {
	if s.Open {
		s.Failures, s.Lasting = refusals{}, false
	}
}

// learn must follow each transaction. Oldest is when the first of the events that it delivered was stored, if that is known.
func (s *inStore) learn(ctx workflow.Context, counts feed.Counts, oldest time.Time) {
	w, limit := s.w, maxStoredPending
	s.poller.Learn(counts)
	if delivered := s.Counts.Delivered - s.Counted; delivered > 0 {
		w.countDelivered(ctx, int(delivered), oldest)
		s.Counted += delivered
	}
	w.countDropped(ctx, feed.Dropped{Rejected: s.Counts.Dropped.Rejected - s.CountedDropped.Rejected, Skipped: s.Counts.Dropped.Skipped - s.CountedDropped.Skipped})
	s.CountedDropped = s.Counts.Dropped
	if s.Counts.Pending() == 0 { // a delivery that never reported back may have been made
		w.Delivery = refusals{}
	}
	if w.HasReader && !w.readerLeft {
		limit = maxReadPending
	}
	w.noteFull(ctx, s.Counts.Pending() >= limit)
	w.followUnexpanded(ctx)
}

func (s *inStore) queue() feed.Queue { return s.Counts.Queue }
func (s *inStore) unexpanded() int   { return s.Counts.Unexpanded }
func (s *inStore) walking() bool     { return s.Counts.Walking }
func (s *inStore) current() bool     { return s.refused || s.Current && !s.Counts.Buffered }

func (s *inStore) unavailable() string {
	switch {
	case s.Open:
		return ""
	case s.Failures.Cause != "":
		return "the store cannot be used: " + s.Failures.Cause
	}
	return "the store is being opened"
}

func (s *inStore) failure() string {
	if s.Open {
		return ""
	}
	return s.Failures.Cause
}

func (s *inStore) problems() []problem {
	return []problem{
		{"the store has failed", s.Failures.Cause, s.Failures.Since, atOnce},
		{"deletions have been withheld", s.Counts.Withheld.Cause, s.Counts.Withheld.Since, atOnce},
	}
}

func (s *inStore) lost() {
	s.reopen()
	s.Current = false
}

func (s *inStore) adapt(_ workflow.Context, before *spec.Watch) {
	s.NewDeliver = s.NewDeliver || before.Deliver != s.w.Spec.Deliver
	s.reopen()
	s.Failures.RetryAt = time.Time{}
}

// flush leaves it to keep, which opens the watch once more if it ends with buffered events.
func (*inStore) flush() {}

func (s *inStore) close(workflow.Context) string { return s.checkpoint() }

func (s *inStore) checkpoint() string {
	if !s.opened() {
		return s.origin
	}
	rule := s.w.URLRule
	if s.Open { // the store has the present url
		rule = feed.SameURL
	}
	return feed.StoreCheckpoint(&s.w.Spec, s.Counts.Store, s.Counts.Queue, rule)
}
