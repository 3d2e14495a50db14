package activities

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/shift"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// reportEvery is how long an activity goes on with pages, items or events before it reports to the workflow,
// which steers the watch only between activities. Tests change it.
var reportEvery = time.Second

// heldByStore stands for a request that was not made, because the store failed.
var heldByStore = meter.Attempt{Result: meter.Deferred, Unsent: true, Outage: true}

// walk reads pages of a watch with a store. It never fails, so that the workflow learns exactly what was spent.
func (a *activities) walk(ctx context.Context, in wire.WalkInput) (run.Reply, error) {
	clock := newClock(ctx, in.Now)
	ctx, heartbeat := keepAlive(ctx, wire.Progress{})
	defer heartbeat.stop()
	sent := a.requestMetrics(workerHandler(ctx), in.URL())
	return a.walkPages(ctx, in.Snapshot, in.Meter, in.Requests, sent, clock.now), nil
}

// tryInStore returns how a shift makes a request of a watch with a store.
func (a *activities) tryInStore(sent requestMetrics) shift.TryFunc {
	return func(ctx context.Context, p run.Poller, spend *meter.Meter, now func() time.Time) run.Reply {
		return a.walkPages(ctx, p.Snapshot(), *spend, 1, sent, now)
	}
}

// storedWatch returns the rows of the watch that an activity runs for.
func (a *activities) storedWatch(ctx context.Context, known feed.Handle) *store.Watch {
	info := activity.GetInfo(ctx)
	return a.store.Watch(store.Name{Namespace: info.Namespace, ID: info.WorkflowExecution.ID}, known)
}

// walkPages makes up to so many requests, and stores each page before it asks for the next. It stops at anything that the workflow must act on.
func (a *activities) walkPages(ctx context.Context, in run.Snapshot, spend meter.Meter, requests int, sent requestMetrics, now func() time.Time) run.Reply {
	w := walker{activities: a, stored: a.storedWatch(ctx, in.Counts.Handle), rules: *in.Watch, spec: in.Watch.WithDefaults(), now: now}
	w.Walked = run.Walked{Meter: spend, Stats: *in.Stats, Counts: *in.Counts}
	var err error
	if w.place, err = w.stored.Place(ctx); err != nil {
		if ctx.Err() == nil {
			w.StoreFailure = storeFailure(err)
		}
		return run.Reply{Attempt: heldByStore, Walked: &w.Walked}
	}
	for until := now().Add(reportEvery); ; {
		attempt := w.request(ctx, spend.Requests+requests-w.Meter.Requests, sent)
		logFailure(ctx, &w.spec.Endpoint, w.Failure)
		due, ending := w.Meter.Next(spec.KindWatch, &w.spec.Endpoint, now())
		morePages := attempt.Result == meter.Answered && w.Meter.InPoll && w.Ending == nil && w.StoreFailure == ""
		if w.Meter.Requests >= spend.Requests+requests || !morePages || ending != nil || due.After(now()) || now().After(until) {
			return run.Reply{Attempt: attempt, Walked: &w.Walked}
		}
	}
}

func storeFailure(err error) string { return refusal("%v", err).Refusal }

// walker is the state of walkPages between its requests.
type walker struct {
	run.Walked
	activities  *activities
	stored      *store.Watch
	place       store.Place
	rules, spec spec.Watch // as written, and with defaults
	now         func() time.Time
}

// exchange fetches up to so many of the items that wait for that, or else asks for the next page.
func (w *walker) exchange(ctx context.Context, requests int, sent requestMetrics) (feed.Exchange, error) {
	if w.place.Expansion.Waiting() == 0 {
		task := w.place.Cursor.Task(&w.spec, w.now())
		reply := w.activities.try(ctx, run.Task{Watch: &run.WatchTask{Spec: w.rules, Request: task}}.Poller(), &w.Meter, w.now)
		sent.count(reply.Attempt)
		return feed.Exchange{Request: task, Attempt: reply.Attempt, Page: reply.Page}, nil
	}
	w.Meter.BeginDetour() // the workflow may not have heard of a push yet
	round, err := w.place.Expansion.Round()
	if err != nil {
		return feed.Exchange{}, err
	}
	reply, err := w.activities.fetchRound(ctx, &w.spec, round, w.Meter, requests, sent, w.now)
	return feed.Exchange{Attempt: reply.Attempt, Fetched: reply.Fetched}, err
}

// request makes an exchange, and steps the feed in the store with it.
func (w *walker) request(ctx context.Context, requests int, sent requestMetrics) meter.Attempt {
	x, err := w.exchange(ctx, requests, sent)
	if err != nil {
		w.StoreFailure = storeFailure(err)
		return heldByStore
	}
	spend, stats, now, found := w.Meter, w.Stats, w.now(), false
	var step feed.StepResult
	// A page that has been paid for is stored, also after a cancel.
	place, err := w.stored.Step(context.WithoutCancel(ctx), now, func(f *feed.Feed) (err error) {
		step, err = f.Step(&w.spec, &spend, &stats, x, now)
		found = f.Inbox.Pending() > 0
		return err
	})
	if err != nil {
		w.Meter.ChargeOthers(&w.spec.Endpoint, cmp.Or(x.Fetched, new(feed.Fetched)).Others, false)
		w.Entry, w.StoreFailure = w.Meter.Record(&w.spec.Endpoint, x.Attempt, now), storeFailure(err)
		return x.Attempt
	}
	w.Entry, w.Advised, w.Found = step.Entry, w.Advised || step.Advised, w.Found || found
	w.Quiet = w.Quiet && !w.Found && place.Counts.Withheld.Since.Equal(w.Counts.Withheld.Since)
	w.Meter, w.Stats, w.Counts, w.place = spend, stats, place.Counts, place
	for _, warning := range step.Warnings {
		if len(w.Warnings) < wire.MaxWarnings && !slices.Contains(w.Warnings, warning) {
			w.Warnings = append(w.Warnings, warning)
		}
	}
	return x.Attempt
}
