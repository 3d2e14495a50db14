package cli

import (
	"context"
	"sync"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// answerTimeout is above the 5 s after which Temporal takes a query away from a worker that has died.
	answerTimeout = 6 * time.Second
	// askEvery is the gap between the checks of a watchdog. Queries are billed, so only an overdue run gets them.
	askEvery = time.Second
	// silenceLimit is how long a run may give no status before the user is told.
	silenceLimit = 12 * time.Second
)

// watchdog tells a run that is slow to end from one that never will. Only a worker can end a run, so past
// the deadline it asks for the run's status, and waits for as long as a worker answers.
type watchdog struct {
	// ask reports whether a worker answered.
	ask func(context.Context) bool
	// tries is how many queries in a row may go unanswered. A run that never had an answer gets one.
	tries int
	// ending says that the run was told to end, so its deadline no longer matters.
	ending bool

	mu       sync.Mutex
	deadline time.Time // zero if there is none, or it is not known
	heard    bool
}

// observe takes the deadline from a status, as an update may have moved it.
func (w *watchdog) observe(status spec.Status) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.heard = true
	if status.Kind != spec.KindGroup {
		w.deadline = status.Deadline
	}
	for _, member := range status.Members { // a group lasts as long as its longest member
		if member.Deadline.After(w.deadline) {
			w.deadline = member.Deadline
		}
	}
}

func (w *watchdog) overdue() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ending || !w.deadline.IsZero() && time.Now().After(w.deadline)
}

func (w *watchdog) allowedTries() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.heard && !w.ending {
		return 1
	}
	return w.tries
}

// expires blocks until the run is overdue and unanswered, or else returns false when ctx ends.
func (w *watchdog) expires(ctx context.Context) bool {
	for missed := 0; missed < w.allowedTries(); {
		select {
		case <-time.After(askEvery):
		case <-ctx.Done():
			return false
		}
		if missed++; !w.overdue() || w.answers(ctx) {
			missed = 0
		}
	}
	return ctx.Err() == nil
}

// answers spends all of answerTimeout before it says no, also if Temporal refuses at once.
func (w *watchdog) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	for !w.ask(ctx) {
		select {
		case <-time.After(askEvery):
		case <-ctx.Done():
			return false
		}
	}
	return true
}
