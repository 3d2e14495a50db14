package feed

import (
	"cmp"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Exchange is one request of a watch, and what came of it.
type Exchange struct {
	Request Task
	Attempt meter.Attempt
	Page    *Page // is nil unless the attempt was answered
	// Fetched takes the place of Request and Page if the requests were those of expand.
	Fetched *Fetched
}

// StepResult is what one exchange changed.
type StepResult struct {
	meter.Entry
	Warnings  []string
	Advised   bool  // Stats.Advice is new
	Completed *Walk // the walk that this page completed, if it did
	Whole     bool  // that walk read the feed to its end, and did not stop early
	Suspended bool  // the poll has ended before the walk, because page after page was empty or the same
	// AwaitsWalk says that the completed walk missed keys that only another walk can show to be deleted.
	AwaitsWalk bool

	foundGone bool // the completed walk did not list a key that the one before did
}

// step moves the cursor past an exchange whose items have been admitted.
func (f *Feed) step(w *spec.Watch, spend *meter.Meter, stats *Stats, x Exchange, sum admitted, now time.Time) (StepResult, error) {
	c, step := &f.Cursor, StepResult{Entry: spend.Record(&w.Endpoint, x.Attempt, now)}
	if step.PollFailed { // a position may expire in each new outage, so the walk may restart again
		c.RestartUsed, c.PollFailed = false, true
	}
	if x.Attempt.Result != meter.Answered {
		return step, nil
	}
	stats.LastAt, stats.LastStatus = now, x.Attempt.Status
	if x.Page.Restart != "" {
		c.restart(x.Page.Restart)
		return step, nil
	}
	if x.Page.NotModified {
		stats.NotModified++
	} else {
		stats.Duplicates += x.Page.Count - sum.items + sum.duplicates
		stats.Dropped += sum.dropped
	}
	c.Events += len(sum.records)
	advice := stats.count(w, len(sum.records), now)

	gaps := c.gapWarnings(w, x.Request)
	step.Warnings = slices.Concat(x.Page.Warnings, gaps, sum.warnings)
	if x.Request.Index > 0 && c.Walk.contradictsOrder(w, x.Page.Newest) {
		step.Warnings = append(step.Warnings, orderWarning)
	}

	page := c.addPage(w, x, sum)
	// One repeat is allowed, because a list moves down by a whole page if that many rows are added between two requests.
	stuck := c.Walk.Loops.Record(w.Page.Style, 1, x.Request.Position, page.content(), page.Next)
	// Such a copy says nothing of the rows below it, so the walk may not stop there.
	copied := w.Page.Style.ByPosition() && page.Count > 0 && c.Walk.Loops.NoProgress > 0
	unchanged := !c.Walk.Differs && (x.Request.Index == 0 || c.Events == 0)
	behind := c.Walk.Window.Behind
	firstNotModified := x.Page.NotModified && x.Request.Index == 0
	switch {
	case x.Page.Ending != nil || stuck != nil:
		step.Ending = cmp.Or(x.Page.Ending, stuck)
		c.abandonWalk()
	case page.DeadEnd:
		step.Entry = c.failWalk(w, spend, now)
	case page.Next != nil && (copied || !c.mayStop(w, &c.watermark, &c.Walk, page, sum, firstNotModified)):
		c.Walk.Next = *page.Next
		if step.Suspended = c.Walk.Loops.ShouldSuspend(); step.Suspended {
			step.Warnings = append(step.Warnings, paging.SuspendedWarning)
			c.CutShort, c.Walk.Doubtful = true, w.Store
			spend.SuspendWalk(&w.Endpoint, now)
		}
	default:
		step.Completed, step.Whole = new(c.Walk), page.Next == nil
		step.Pages = x.Request.Index + 1
		if err := f.sweep(w, &step, now); err != nil {
			return step, err
		}
		if !c.Walk.Window.Behind { // or else the poll goes on with the next window
			advice = cmp.Or(stats.complete(w, c.Events == 0), advice)
			spend.EndPoll(&w.Endpoint, c.Events > 0, now)
			c.Events = 0
		}
		stoppedAt304 := !step.Whole && firstNotModified && x.Page.Release != 0 // release 1 had no rule for this
		step.Warnings = append(step.Warnings, c.completeWalk(w, step.Whole, stoppedAt304)...)
	}
	if advice != nil {
		step.Advised, stats.Advice = stats.Advice == nil || stats.Advice.Reason != advice.Reason, advice
		if w.Advice.HandOff {
			step.Ending = cmp.Or(step.Ending, outcome.End(spec.HandedOff, spec.ReasonWebhooks, "%s", advice.Message))
		}
	}
	orderly := step.Ending == nil && !page.DeadEnd && !step.Suspended && !behind
	step.Quiet = unchanged && orderly && !step.Advised && len(gaps) == 0 && x.Attempt.Unpaced(&w.Endpoint)
	return step, nil
}

// addPage adds a page to the page cache and the walk, and returns its summary.
func (c *Cursor) addPage(w *spec.Watch, x Exchange, sum admitted) Summary {
	walk := &c.Walk
	page, cached := c.update(x.Request, x.Page)
	if x.Request.Index == 0 {
		*walk = Walk{StartedAt: x.Request.At, Window: x.Request.Window, ByPosition: page.ByPosition}
	}
	if cached {
		walk.Changed = append(slices.Clip(walk.Changed), x.Page.Changed)
	}
	walk.Items, walk.Known = walk.Items+page.Count, walk.Known+page.Count-sum.fresh-sum.shifted
	walk.Oldest, walk.Newest = older(walk.Oldest, page.Oldest), max(walk.Newest, page.Newest)
	walk.Differs = walk.Differs || x.Page.Changed != 0 && (!x.Request.Resumed || x.Page.Count > 0)
	walk.Doubtful = walk.Doubtful || page.NoList
	walk.FoundSkipped = walk.FoundSkipped || sum.foundSkipped
	// In a list that is newest first, a fresh row can be skipped only where the fresh rows run past the end of a page.
	if walk.ByPosition && (c.ReadToEnd || sum.fresh > 0 && (x.Request.Index > 0 || sum.fresh >= page.Count)) {
		walk.RowsToReread = max(walk.RowsToReread, walk.Items+1)
	}
	if w.Order != spec.OrderNewestFirst || walk.Resume == "" { // the page with the newest items says where to resume
		walk.Resume = cmp.Or(page.Resume, walk.Resume)
	}
	return page
}

func (c *Cursor) completeWalk(w *spec.Watch, whole, stoppedAt304 bool) (warnings []string) {
	resume := c.Resume
	if warnings = c.advance(w, c.Walk, stoppedAt304); c.Resume != resume || c.Walk.Window.Behind {
		c.Cached = nil // the next walk reads other pages, so one that seems the same has a change back to an earlier value
	} else if whole {
		c.keepFirst(c.Walk.Loops.Pages)
	}
	c.Walk, c.RestartUsed, c.PollFailed = Walk{}, false, false
	c.ordering = ordering{ReadToEnd: c.TentativeResume != ""} // a second read from the old resume position lists known changes again
	return warnings
}

// failWalk gives up a walk that cannot reach its end. The events that it found go out, and the watermark stays.
func (c *Cursor) failWalk(w *spec.Watch, spend *meter.Meter, now time.Time) meter.Entry {
	c.abandonWalk()
	c.RestartUsed, c.CutShort = false, true
	if w.Once {
		return meter.Entry{Ending: outcome.End(spec.ObservationError, spec.ReasonPaginationStuck, "%s", paging.DeadEndWarning)}
	}
	return spend.FailPoll(&w.Endpoint, paging.DeadEndWarning, now)
}

func (c *Cursor) restart(how Restart) {
	walking := c.Walking()
	c.abandonWalk()
	if c.ReadToEnd = true; walking {
		c.InsertAt = 1
	}
	if how == RestartFeed {
		c.Resume, c.TentativeResume = "", ""
	} else {
		c.RestartUsed = true
	}
}
