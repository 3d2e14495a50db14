// Package run gives waits and watches one interface. Workflows, activities and probe go through it, so
// that none of them asks which kind of run it has.
package run

import (
	"maps"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Poller makes the decisions of one wait or watch, and does no I/O. One request goes through Next, Request,
// Read or ReadError, and Step. Task and Snapshot carry a poller to an activity, which takes some of those steps.
type Poller interface {
	Requester
	Kind() spec.Kind
	// Next chooses the request to make now. Requester's methods, Step and Task all refer to that request.
	Next(spend *meter.Meter, now time.Time)
	// Step charges a reply to the meter, and moves the run on.
	Step(spend *meter.Meter, reply Reply, now time.Time) Result

	// Task returns the request in the form that the Poll activity takes.
	Task() Task
	// Snapshot returns what a shift needs to make the next polls. Restore takes the State that the shift ends with.
	Snapshot() Snapshot
	Restore(State)
	// LongestShift says how long the workflow may go without hearing of quiet polls, or 0 for no limit.
	LongestShift() time.Duration
	// State returns a copy of the data that polls change. Later steps do not alter the copy.
	State() State
	// Observe returns what a status shows: the last observation, and a watch's totals.
	Observe() (*spec.Observation, *spec.Feed)
}

// Requester is the part of a Poller that makes one request and reads what comes of it.
type Requester interface {
	// Endpoint returns the part of the spec that waits and watches share, with its defaults filled.
	Endpoint() *spec.Endpoint
	// Request fails if an expression that the request needs does. No workflow may call it.
	Request() (source.Request, *source.Error)
	// Sink names the sink that the run needs, if any, and says whether this request's body goes there.
	Sink() (name string, takesBody bool)
	// Read applies the spec's rules to a response.
	Read(raw source.Response, now time.Time) Reply
	// ReadError applies the spec's rules to a request that got no response.
	ReadError(*source.Error) Reply
}

// Reply is how one try of a request ended, and what it read if it was answered. It is stored in history.
type Reply struct {
	meter.Attempt
	Reading *wait.Reading `json:"reading,omitempty"`
	Page    *feed.Page    `json:"page,omitempty"`
	Fetched *feed.Fetched `json:"fetched,omitempty"` // takes the place of Page for the requests of expand
	Walked  *Walked       `json:"walked,omitempty"`  // takes the place of Page for a watch with a store
	// Release1 says that a worker of release 1 has already stepped this reply, so a replay must decide as that did.
	Release1 bool `json:"-"`
}

// sentAs adds to the evidence of a reply that failed which part of a list was asked for.
func (r Reply) sentAs(describe func() string) Reply {
	if r.Result == meter.Failed || r.Result == meter.Fatal || r.Result == meter.Stale {
		r.Evidence = text.Clauses(r.Evidence, describe())
	}
	return r
}

// Result is what one step changed.
type Result struct {
	meter.Entry
	Transition *spec.Transition `json:"-"`                  // of a wait
	Warnings   []string         `json:"warnings,omitempty"` // of a watch
	Advised    bool             `json:"advised,omitempty"`  // the watch has new advice
}

// New returns the poller for a new run of a valid wait or watch.
func New(s spec.Spec) Poller {
	if watch, ok := s.(spec.Watch); ok {
		return NewWatch(watch, new(feed.Feed), new(feed.Stats))
	}
	return NewWait(s.(spec.Wait), new(wait.Machine))
}

// namedStatuses returns the statuses that the spec has a rule for. A redirect with such a status is not followed, so
// that the rule can apply to it. The classify expression stops no redirect: it sees only the final response.
func namedStatuses(e *spec.Endpoint) []int { return slices.Collect(maps.Keys(e.Statuses)) }

// needOf says how much the rules that waits and watches share depend on the body that comes with a status.
func needOf(e *spec.Endpoint, status int) source.Need {
	switch {
	case status/100 == 2, e.Statuses[status] == spec.ActionRead:
		return source.Required
	case e.Classify != "":
		return source.Wanted
	}
	return source.Unneeded
}
