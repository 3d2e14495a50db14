package run

import (
	"cmp"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// staleFor is how old the time of the last poll may be, where it decides whether a pushed item is sent.
const staleFor = 8 * time.Minute

// Watch is the Poller of a watch.
type Watch struct {
	Spec  spec.Watch // with defaults
	feed  *feed.Feed
	stats *feed.Stats
	rules spec.Watch // the part of the written spec that polling activities need
	next  feed.Task
}

// NewWatch returns a poller that steps the given feed, and counts in the given stats.
func NewWatch(written spec.Watch, f *feed.Feed, stats *feed.Stats) *Watch {
	w := &Watch{feed: f, stats: stats}
	w.Adopt(written)
	return w
}

// Adopt puts a spec into effect.
func (w *Watch) Adopt(written spec.Watch) {
	w.Spec, w.rules = written.WithDefaults(), written
	w.rules.Meta, w.rules.Deliver, w.rules.Wake = spec.Meta{}, spec.Deliver{}, spec.Wake{}
}

// Rules returns the part of the written spec that polling activities need.
func (w *Watch) Rules() spec.Watch { return w.rules }

// Kind implements Poller.
func (*Watch) Kind() spec.Kind { return spec.KindWatch }

// Endpoint implements Poller.
func (w *Watch) Endpoint() *spec.Endpoint { return &w.Spec.Endpoint }

// Next implements Poller.
func (w *Watch) Next(_ *meter.Meter, now time.Time) { w.next = w.feed.Cursor.Task(&w.Spec, now) }

// Request implements Poller.
func (w *Watch) Request() (source.Request, *source.Error) {
	request, err := w.next.Poll(w.Endpoint(), w.Spec.Page)
	request.Validators, request.Unfollowed = w.next.Validators, namedStatuses(w.Endpoint())
	request.Gzip = w.Spec.Compression == spec.CompressionGzip
	request.Need = func(status int) source.Need { return needOf(w.Endpoint(), status) }
	return request, err
}

// Sink implements Poller.
func (*Watch) Sink() (string, bool) { return "", false }

// Read implements Poller.
func (w *Watch) Read(raw source.Response, now time.Time) (reply Reply) {
	reply.Attempt, reply.Page = feed.Read(&w.Spec, w.next, raw, now)
	return reply.sentAs(w.position)
}

// ReadError implements Poller.
func (w *Watch) ReadError(err *source.Error) Reply {
	return Reply{Attempt: response.Failure(err)}.sentAs(w.position)
}

func (w *Watch) position() string { return w.next.Describe(w.Spec.Page, w.Spec.Since, w.next.Index) }

// Step implements Poller.
func (w *Watch) Step(spend *meter.Meter, reply Reply, now time.Time) Result {
	take := w.feed.Step
	if reply.Release1 {
		take = w.feed.StepAsRelease1
	}
	step, err := take(&w.Spec, spend, w.stats, feed.Exchange{Request: w.next, Attempt: reply.Attempt, Page: reply.Page, Fetched: reply.Fetched}, now)
	if err != nil {
		panic(err) // only Pollkeeper packs a page, and a panic fails the task without ending the run
	}
	if step.Quiet && step.Completed != nil && w.feed.Inbox.Pending() == 0 {
		w.feed.Commit() // there are no events to wait for
	}
	return Result{Entry: step.Entry, Warnings: step.Warnings, Advised: step.Advised}
}

// Task implements Poller.
func (w *Watch) Task() Task { return Task{Watch: &WatchTask{Spec: w.rules, Request: w.next}} }

// Snapshot implements Poller. The shift counts from 0, because pushes and acknowledgements change the run's totals meanwhile.
func (w *Watch) Snapshot() Snapshot {
	state := w.State()
	state.Stats.Feed, state.Request = spec.Feed{}, nil
	return Snapshot{State: state, Watch: &w.rules}
}

// Restore implements Poller.
func (w *Watch) Restore(state State) {
	state.Stats.Feed = feed.AddShift(w.stats.Feed, state.Stats.Feed)
	*w.stats, w.feed.Cursor = *state.Stats, *state.Cursor
	if state.Request != nil {
		w.next = *state.Request
	}
}

// LongestShift implements Poller. Until a shift reports, the workflow takes its start for the time of the last poll.
func (w *Watch) LongestShift() time.Duration {
	longest := w.Spec.Since.MaxAge.Std() / 2                                      // or else a lost shift would look like a stretch that no poll has covered
	if w.Spec.Created != "" && !slices.Contains(w.Spec.Changes, spec.ChangeNew) { // an edit that is pushed must not pass for a new item
		return min(cmp.Or(longest, staleFor), staleFor)
	}
	return longest
}

// State implements Poller.
func (w *Watch) State() State {
	return State{Cursor: new(w.feed.Cursor), Stats: new(*w.stats), Request: new(w.next)}
}

// Observe implements Poller.
func (w *Watch) Observe() (*spec.Observation, *spec.Feed) {
	return w.stats.Observation(), new(w.stats.Totals(&w.feed.Cursor))
}
