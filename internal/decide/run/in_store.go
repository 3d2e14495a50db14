package run

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Walked is what some requests of a watch with a store have changed. An activity has made them, and stepped the
// feed in the store, so this is all that crosses into history.
type Walked struct {
	Result
	Meter  meter.Meter `json:"meter"`
	Stats  feed.Stats  `json:"stats"` // its totals are those of these requests alone
	Counts feed.Counts `json:"counts"`
	Found  bool        `json:"found,omitempty"` // they queued an event

	// StoreFailure is why the store stopped them, if it did.
	StoreFailure string `json:"store_failure,omitempty"`
}

// InStore is the Poller of a watch whose feed is in a store, as its workflow and its shifts see it. The store
// chooses each request and steps each reply, so a step here only takes over what the reply's Walked says.
type InStore struct {
	*Watch
	Counts *feed.Counts
}

// Next implements Poller.
func (InStore) Next(*meter.Meter, time.Time) {}

// Step implements Poller.
func (w InStore) Step(spend *meter.Meter, reply Reply, now time.Time) Result {
	if reply.Walked == nil { // the activity was lost
		return Result{Entry: spend.Record(w.Endpoint(), reply.Attempt, now)}
	}
	*spend = reply.Walked.Meter
	w.Restore(State{Stats: new(reply.Walked.Stats), Counts: &reply.Walked.Counts})
	return reply.Walked.Result
}

// Snapshot implements Poller.
func (w InStore) Snapshot() Snapshot {
	state := w.State()
	state.Stats.Feed = spec.Feed{}
	return Snapshot{State: state, Watch: &w.rules}
}

// Restore implements Poller.
func (w InStore) Restore(state State) {
	state.Stats.Feed = feed.AddShift(w.stats.Feed, state.Stats.Feed)
	*w.stats = *state.Stats
	w.Learn(*state.Counts)
}

// Learn takes over counts, unless it has later ones: transactions do not report in the order that they ran.
func (w InStore) Learn(counts feed.Counts) {
	if counts.Revision > w.Counts.Revision {
		*w.Counts = counts
	}
}

// LongestShift implements Poller. There is no limit, because the store hears of each poll.
func (InStore) LongestShift() time.Duration { return 0 }

// State implements Poller.
func (w InStore) State() State { return State{Stats: new(*w.stats), Counts: new(*w.Counts)} }

// Observe implements Poller.
func (w InStore) Observe() (*spec.Observation, *spec.Feed) {
	totals := w.stats.Feed
	totals.Watermark, totals.LastCompletePoll = w.Counts.Watermark, w.Counts.CompletedAt
	return w.stats.Observation(), &totals
}
