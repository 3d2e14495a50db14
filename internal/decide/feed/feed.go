// Package feed is the state machine of a watch. It is pure: Read turns a response into a Page, and
// Feed.Step checks the page against the ledger, queues its fresh items as events, and walks on.
package feed

import (
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Feed is all that a watch knows of its feed. A key enters the ledger in the same step as its event
// enters the inbox, and a checkpoint holds both, so no item is known without being on its way.
type Feed struct {
	Cursor Cursor
	Inbox  inbox.Inbox
	// Epoch starts the IDs of this run's events. No other run may use it.
	Epoch string

	ledger ledger.Ledger
}

// Step records an exchange, and queues the events of its page.
func (f *Feed) Step(w *spec.Watch, spend *meter.Meter, tally *Stats, x Exchange, now time.Time) (StepResult, error) {
	f.Cursor.BeganAt = times.Earliest(f.Cursor.BeganAt, spend.StartedAt)
	var yield Yield
	if x.Page != nil {
		f.Cursor.noteClock(x)
		var err error
		if yield, err = f.admit(w, x, now); err != nil {
			return StepResult{}, err
		}
	}
	step := f.Cursor.Step(w, spend, tally, x, yield, now)
	if !f.Cursor.Walking() && f.Cursor.Ahead == 0 || step.Braked {
		f.Inbox.Release(f.Epoch)
	}
	switch {
	case step.Completed != nil:
		f.closeWalk(w, &step, now)
	case f.mustTrim(w):
		step.Warnings = append(step.Warnings, f.Trim(w, now)...)
	}
	return step, nil
}

func (f *Feed) closeWalk(w *spec.Watch, step *StepResult, now time.Time) {
	walk := step.Completed
	if step.Whole {
		gone := f.ledger.Sweep(now, walk.unchanged)
		if gone && f.Cursor.Unconfirmed { // it may only have been skipped, and would be sent again once forgotten
			f.Cursor.Reread = walk.Items + 1
		}
	}
	f.ledger.EndWalk()
	loss := f.ledger.Trim(w.Dedup.MaxKeys, now.Add(-w.Dedup.Window.Std()))
	step.Warnings = append(step.Warnings, lossWarnings(w, loss)...)

	listsEverything := w.Since.Param == "" && w.Page.Resume == "" && w.Order == ""
	switch {
	case w.Once:
		step.Ending = outcome.End(spec.Satisfied, spec.ReasonComplete, "one poll is complete")
	case listsEverything && walk.Items > w.Dedup.MaxKeys && (walk.Forgot || loss.Listed):
		step.Ending = outcome.End(spec.ObservationError, spec.ReasonTooLarge,
			"the feed lists %d items, over dedup.max_keys of %d, so each poll would repeat some (raise it, or set since, page.resume, order or once)",
			walk.Items, w.Dedup.MaxKeys)
	}
}

// mustTrim lets the ledger pass its cap by half: trimming sorts, but an untrimmed checkpoint must still fit 2 MiB.
func (f *Feed) mustTrim(w *spec.Watch) bool { return f.ledger.Len() > w.Dedup.MaxKeys*3/2 }

// Trim brings the ledger within its cap, and returns a warning if that makes repeats possible.
func (f *Feed) Trim(w *spec.Watch, now time.Time) []string {
	loss := f.ledger.Trim(w.Dedup.MaxKeys, now.Add(-w.Dedup.Window.Std()))
	if f.Cursor.Walking() && loss.Listed {
		f.Cursor.Walk.Forgot = true
	}
	return lossWarnings(w, loss)
}

func lossWarnings(w *spec.Watch, loss ledger.Loss) []string {
	if !loss.InWindow {
		return nil
	}
	return []string{fmt.Sprintf("the ledger is at dedup.max_keys (%d) and has dropped its oldest keys, so repeats are possible", w.Dedup.MaxKeys)}
}
