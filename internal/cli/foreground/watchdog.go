package foreground

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/decide/plan"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// answerTimeout is longer than the 5 s after which Temporal takes a query away from a worker that has died.
	answerTimeout = 6 * time.Second
	// askEvery is the gap between the checks of a watchdog. Queries are billed, so only an overdue run gets them.
	askEvery = time.Second
	// silenceLimit is how long a run may give no status before the user is told.
	silenceLimit = 12 * time.Second
)

var errOverdue = errors.New("past its timeout")

// Statuses yields a run's statuses, and tells the user when they stop coming. It fails if no worker answers for a run that is
// overdue or was told to end. It never gives up on a private engine, which recovers even from a full disk.
func (c *Console) Statuses(ctx context.Context, s *connect.Session, run Run) iter.Seq2[spec.Status, error] {
	return func(yield func(spec.Status, error) bool) {
		watched, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		guard := c.watchdogFor(s, run)
		go func() {
			if guard.expires(watched) {
				stop(errOverdue)
			}
		}()
		silent := time.AfterFunc(silenceLimit, func() {
			if !s.OwnsEngine && !guard.overdue() {
				c.Progress.Notef("Still waiting for %s: %s.", run.ID, whySilent(watched, s, run.ID))
			}
		})
		defer silent.Stop()

		for status, err := range s.Follow(watched, run.ID) {
			switch {
			case err == nil:
				guard.observe(status)
			case !errors.Is(context.Cause(watched), errOverdue):
			case run.ending:
				err = fmt.Errorf("%s was told to end, but has no receipt yet: %s; it ends once a worker takes it", run.ID, whySilent(ctx, s, run.ID))
			default:
				err = fmt.Errorf("%s is %w, and %s", run.ID, errOverdue, whySilent(ctx, s, run.ID))
			}
			if silent.Stop(); !yield(status, err) {
				return
			}
			silent.Reset(silenceLimit)
		}
	}
}

// whySilent finds out whether the worker or the server is missing, with a call that needs no worker.
func whySilent(ctx context.Context, s *connect.Session, id string) string {
	ctx, cancel := context.WithTimeout(ctx, exitCallTimeout)
	defer cancel()
	if _, err := s.Receipt(ctx, id); err != nil && !errors.Is(err, pollkeeper.ErrRunning) {
		return fmt.Sprintf("%s does not answer (%v)", s.Target, err)
	}
	return "no worker answers on task queue " + s.Target.TaskQueue
}

func (c *Console) watchdogFor(s *connect.Session, run Run) *watchdog {
	guard := &watchdog{ending: run.ending, tries: 2}
	if limit := timeBudget(run.Spec); limit > 0 {
		guard.deadline = time.Now().Add(limit.Std())
	}
	if run.interrupted {
		guard.tries = 1
	}
	guard.ask = func(ctx context.Context) bool {
		status, err := s.Status(ctx, run.ID)
		answered := err == nil || len(status.Members) > 0 // A group may answer although some members are slow.
		// A watch waits for its reader, so with events pending only the reader's progress counts.
		if answered && (!ReadsInbox(run.Spec) || status.Feed == nil || status.Feed.Pending == 0) {
			c.advance()
		}
		return answered || s.OwnsEngine
	}
	return guard
}

// timeBudget stands for the run's deadline until a worker reports the real one. It is zero if there is no limit or no spec.
func timeBudget(run spec.Spec) spec.Duration {
	if run == nil {
		return 0
	}
	p, _ := plan.Of(run) // The spec is valid, as the run has started.
	if p.Group != nil {
		return p.Group.Time
	}
	return p.Budget.Time
}

// watchdog tells a run that is slow to end from one that never will. Only a worker can end a run, so once the deadline has
// passed the watchdog asks for the run's status, and waits for as long as a worker answers.
type watchdog struct {
	// ask reports whether a worker answered.
	ask func(context.Context) bool
	// tries is how many queries in a row may go unanswered. A run that never had an answer gets one.
	tries int
	// ending says that the run was told to end, so its deadline no longer matters.
	ending bool

	mu          sync.Mutex
	deadline    time.Time // It is zero if the run has none, or if it is not known.
	hasAnswered bool
}

// observe takes the deadline from a status, as an update may have moved it.
func (w *watchdog) observe(status spec.Status) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hasAnswered = true
	if status.Kind != spec.KindGroup {
		w.deadline = status.Deadline
	}
	for _, member := range status.Members { // A group lasts as long as its longest member.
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
	if !w.hasAnswered && !w.ending {
		return 1
	}
	return w.tries
}

// expires blocks until the run is overdue and unanswered, or else returns false when ctx ends.
func (w *watchdog) expires(ctx context.Context) bool {
	for missed := 0; missed < w.allowedTries(); {
		if times.Sleep(ctx, askEvery) != nil {
			return false
		}
		if missed++; !w.overdue() || w.answers(ctx) {
			missed = 0
		}
	}
	return ctx.Err() == nil
}

// answers keeps asking for all of answerTimeout before it returns false, even if Temporal refuses at once.
func (w *watchdog) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	for !w.ask(ctx) {
		if times.Sleep(ctx, askEvery) != nil {
			return false
		}
	}
	return true
}
