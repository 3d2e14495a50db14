// Package feed is the state machine of a watch. It is pure: Read turns a response into a Page, and
// Feed.Step admits the page's items, queues those that are new or changed as events, and moves the cursor on.
package feed

import (
	"fmt"
	"math"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Feed is all that a watch knows of its feed. A key enters the ledger in the same step as its event enters the
// inbox, and a checkpoint has both, so no item is ever known without being sent. The zero value is a new feed.
type Feed struct {
	Cursor    Cursor
	Inbox     inbox.Inbox
	Expansion Expansion
	Epoch     string // starts the IDs of this run's events, so no other run may use it

	// Keys is the ledger of a feed that is in a store. If it is nil, the feed keeps its own, and its checkpoint has it.
	Keys ledger.Ledger

	ledger ledger.Memory
}

func (f *Feed) keys() ledger.Ledger {
	if f.Keys != nil {
		return f.Keys
	}
	return &f.ledger
}

// maxKeys returns the cap on a watch's ledger. With a store, it is one that no ledger reaches.
func maxKeys(w *spec.Watch) int {
	if w.Store {
		return math.MaxInt / 4
	}
	return w.Dedup.MaxKeys
}

// Step records an exchange, and queues the events that come of it.
func (f *Feed) Step(w *spec.Watch, spend *meter.Meter, stats *Stats, x Exchange, now time.Time) (StepResult, error) {
	take := f.stepPage
	if x.Fetched != nil {
		take = f.stepRound
	}
	step, err := take(w, spend, stats, x, now)
	f.awaitExpansion(spend, stats, x, &step)
	return step, err
}

func (f *Feed) stepPage(w *spec.Watch, spend *meter.Meter, stats *Stats, x Exchange, now time.Time) (step StepResult, err error) {
	c := &f.Cursor
	c.BeganAt = times.Earliest(c.BeganAt, spend.StartedAt)
	var sum admitted
	if x.Page != nil {
		if x.Request.Index == 0 {
			c.measureClock(x.Request.At, x.Page.Date)
		}
		if sum, err = f.admitPage(w, x, now); err != nil {
			return step, err
		}
	}
	firstWalk := !stats.CaughtUp
	if step, err = f.step(w, spend, stats, x, sum, now); err != nil {
		return step, err
	}
	if !c.Walking() && c.InsertAt == 0 || step.Suspended { // a walk that restarts keeps its buffer
		f.flush()
	}
	if step.Completed != nil {
		f.closeWalk(w, &step, now)
		if w.Once && step.AwaitsWalk && firstWalk && c.Withheld == (Withheld{}) { // the walk that confirms the deletions follows at once
			step.Ending = nil
			spend.Hurry()
		}
	} else if f.mustTrim(w) {
		step.Warnings = append(step.Warnings, f.Trim(w, now)...)
	}
	return step, nil
}

// sweep finds the keys that a walk over the whole feed did not list.
func (f *Feed) sweep(w *spec.Watch, step *StepResult, now time.Time) (err error) {
	if !step.Whole {
		return nil
	}
	if step.foundGone, err = ledger.Sweep(f.keys(), now, step.Completed.unchanged); err != nil || !wantsDeletions(w) {
		return err
	}
	events, err := f.findDeletions(w, step, now)
	f.Cursor.Events += events
	return err
}

// closeWalk tidies the ledger after a complete walk, and ends a watch that should not poll again.
func (f *Feed) closeWalk(w *spec.Watch, step *StepResult, now time.Time) {
	c, walk := &f.Cursor, step.Completed
	if step.foundGone && c.Unconfirmed {
		c.RowsToReread = walk.Items + 1 // a key that seems gone may have been skipped, and would be sent again once forgotten
	}
	f.keys().EndWalk()
	step.Warnings = append(step.Warnings, f.trim(w, walk, now)...)

	listsEverything := !w.SendsSince() && w.Page.Resume == "" && w.Order == ""
	switch {
	case walk.Window.Behind:
	case w.Once && c.Withheld != Withheld{}:
		step.Ending = outcome.End(spec.ObservationError, spec.ReasonTooManyDeletions, "%s", c.Withheld.Cause)
	case w.Once:
		step.Ending = outcome.End(spec.Satisfied, spec.ReasonComplete, "one poll is complete")
	case listsEverything && walk.Items > maxKeys(w) && walk.Forgot:
		step.Ending = outcome.End(spec.ObservationError, spec.ReasonTooLarge,
			"the feed lists %d items, over dedup.max_keys of %d, so each poll would repeat some (set store: true, which has no such limit, or raise it, or set since, page.resume or order)",
			walk.Items, w.Dedup.MaxKeys)
	}
}

// expire counts the window back from the last complete walk, not from now, so a key that one walk skipped is still known
// to the next. A feed with page.resume lists everything again when it restarts, so its keys never expire.
func (f *Feed) expire(w *spec.Watch) error {
	if w.Page.Resume != "" || f.Cursor.Walking() {
		return nil
	}
	return f.keys().EditGone(f.Cursor.CompletedAt.Add(-w.Dedup.Window.Std()).Unix(), func(e *ledger.Entry) bool {
		if e.Name != "" && !wantsDeletions(w) {
			f.Cursor.Named--
		}
		return e.Name != "" && wantsDeletions(w)
	})
}

// mustTrim lets the ledger exceed its cap by half: trimming is slow, but an untrimmed checkpoint must still fit 2 MiB.
func (f *Feed) mustTrim(w *spec.Watch) bool { return f.ledger.Len() > maxKeys(w)*3/2 }

// Trim brings the ledger within its cap, and returns a warning if that makes repeats possible.
func (f *Feed) Trim(w *spec.Watch, now time.Time) []string { return f.trim(w, &f.Cursor.Walk, now) }

func (f *Feed) trim(w *spec.Watch, walk *Walk, now time.Time) []string {
	loss := f.ledger.Trim(maxKeys(w), now.Add(-w.Dedup.Window.Std()))
	walk.Forgot = walk.Forgot || loss.Listed && walk.Loops.Pages > 0
	if !loss.InWindow {
		return nil
	}
	return []string{fmt.Sprintf("the ledger is at dedup.max_keys (%d) and has dropped its oldest keys, so repeats are possible; store: true has no such limit", w.Dedup.MaxKeys)}
}
