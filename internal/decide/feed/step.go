package feed

import (
	"cmp"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Exchange is one try of a watch's request.
type Exchange struct {
	Request Task
	Attempt meter.Attempt
	Page    *Page // if it was answered
}

// Yield is what the ledger made of a page's changed items. The zero value is right for a page with none.
type Yield struct {
	Read       int // items that the page carried
	Fresh      int // that no page had shown at that version
	Shifted    int // that an earlier page of this walk had shown, before new rows pushed them down
	Events     int
	Duplicates int

	FoundSkipped bool // a fresh item is one that the walk before should have read
	Warning      string
}

// StepResult is what one exchange changed.
type StepResult struct {
	meter.Entry
	Warnings  []string
	Advised   bool  // the tally's advice is new
	Completed *Walk // the walk that this page ended
	Braked    bool  // the poll has ended, and the walk has not
	Whole     bool  // and that walk saw the feed to its end
}

// Step moves the cursor past an exchange whose items the ledger has already taken.
func (c *Cursor) Step(w *spec.Watch, spend *meter.Meter, tally *Stats, x Exchange, yield Yield, now time.Time) StepResult {
	step := StepResult{Entry: spend.Record(&w.Endpoint, x.Attempt, now)}
	if step.PollFailed { // a position may expire in each new outage
		c.Restarted, c.Interrupted = false, true
	}
	if x.Attempt.Result != meter.Answered {
		return step
	}
	tally.LastAt, tally.LastStatus = now, x.Attempt.Status
	if x.Page.Restart != "" {
		c.restart(x.Page.Restart)
		return step
	}
	c.noteClock(x)
	if x.Page.NotModified {
		tally.NotModified++
	} else {
		tally.Duplicates += x.Page.Count - yield.Read + yield.Duplicates
	}
	c.Events += yield.Events
	gaps := c.gapWarnings(w, x.Request)
	step.Warnings = slices.Concat(x.Page.Warnings, gaps)

	advice := tally.count(w, yield.Events, now)
	if yield.Warning != "" {
		step.Warnings = append(step.Warnings, yield.Warning)
	}
	if x.Request.Index > 0 && c.Walk.contradictsOrder(w, x.Page.Outline) {
		step.Warnings = append(step.Warnings, orderWarning)
	}
	outline := c.pass(w, x, yield)
	stuck := c.Walk.Loops.Visit(w.Page.Style, x.Request.Position, outline.content(), outline.Next)
	switch {
	case x.Page.Ending != nil || stuck != nil:
		step.Ending = cmp.Or(x.Page.Ending, stuck)
		c.rewind()
	case outline.DeadEnd:
		step.Entry = c.failWalk(w, spend, now)
	case outline.Next != nil && !c.mayStop(w, x, outline, yield):
		c.Walk.Next = *outline.Next
		if step.Braked = c.Walk.Loops.Brake(); step.Braked {
			step.Warnings = append(step.Warnings, paging.BrakeWarning)
			c.CutShort = true
			spend.CutPoll(&w.Endpoint, now)
		}
	default:
		if outline.Next != nil && x.Page.NotModified && x.Request.Index == 0 && x.Page.Release != 0 {
			c.Walk.Newest = 0 // the later pages were not looked at, so a row that is dated ahead must not draw the watermark on
		}
		step.Completed, step.Whole = new(c.Walk), outline.Next == nil
		advice = cmp.Or(tally.complete(w, c.Events == 0), advice)
		step.Warnings = append(step.Warnings, c.advance(w)...)
		c.complete(w, spend, step.Whole, now)
	}
	if advice != nil {
		step.Advised, tally.Advice = tally.Advice == nil || tally.Advice.Reason != advice.Reason, advice
		if w.Advice.HandOff {
			step.Ending = cmp.Or(step.Ending, outcome.End(spec.HandedOff, spec.ReasonWebhooks, "%s", advice.Message))
		}
	}
	unchanged := step.Completed != nil && x.Request.Index == 0 && (x.Page.Changed == 0 || x.Request.Resumed && x.Page.Count == 0)
	step.Quiet = unchanged && step.Ending == nil && !step.Advised && len(gaps) == 0 && x.Attempt.Unpaced(&w.Endpoint)
	return step
}

// failWalk gives up a walk that cannot reach its end. Its items have gone out, and the watermark stays.
func (c *Cursor) failWalk(w *spec.Watch, spend *meter.Meter, now time.Time) meter.Entry {
	c.rewind()
	c.Restarted, c.CutShort = false, true
	if w.Once {
		return meter.Entry{Ending: outcome.End(spec.ObservationError, spec.ReasonPaginationStuck, "%s", paging.DeadEndWarning)}
	}
	return spend.FailPoll(&w.Endpoint, paging.DeadEndWarning, now)
}

func (c *Cursor) restart(how Restart) {
	walking := c.Walking()
	c.rewind()
	if c.Thorough = true; walking {
		c.Ahead = 1
	}
	if how == RestartFeed {
		c.Resume, c.LaggingResume = "", ""
	} else {
		c.Restarted = true
	}
}

// gapWarnings warns when since.max_age leaves out a stretch that no walk has covered.
func (c *Cursor) gapWarnings(w *spec.Watch, request Task) []string {
	covered := times.Latest(c.CompletedAt, startTime(w))
	if request.Index == 0 && !covered.IsZero() && covered.Before(farthestBack(w, request.At)) {
		return []string{"since.max_age did not reach back to where the feed was last read, so items may have been missed"}
	}
	return nil
}

// pass adds a page to the walk and returns its outline, which for a 304 is the one from before.
func (c *Cursor) pass(w *spec.Watch, x Exchange, yield Yield) Outline {
	index, outline := x.Request.Index, x.Page.Outline
	outline.ReadAt = x.Request.At
	if x.Page.NotModified && index < len(c.Outlines) {
		outline = c.Outlines[index]
		outline.ByPosition = outline.ByPosition || outline.Next == nil && x.Page.ByPosition
		outline.Next = cmp.Or(x.Page.Next, outline.Next)
	}
	if index == 0 {
		c.Walk = Walk{StartedAt: x.Request.At, ByPosition: outline.ByPosition}
	}
	if c.keep(index, outline) {
		c.Walk.Changed = append(slices.Clip(c.Walk.Changed), x.Page.Changed)
	}
	c.Walk.Items, c.Walk.Known = c.Walk.Items+outline.Count, c.Walk.Known+outline.Count-yield.Fresh-yield.Shifted
	c.Walk.FoundSkipped = c.Walk.FoundSkipped || yield.FoundSkipped
	// In a list that is newest first, a fresh row can be skipped only where the fresh rows run past the end of a page.
	if c.Walk.ByPosition && (c.Thorough || yield.Fresh > 0 && (index > 0 || yield.Fresh >= outline.Count)) {
		c.Walk.Reread = max(c.Walk.Reread, c.Walk.Items+1)
	}
	if outline.Oldest != 0 {
		c.Walk.Oldest = min(cmp.Or(c.Walk.Oldest, outline.Oldest), outline.Oldest)
	}
	c.Walk.Newest = max(c.Walk.Newest, outline.Newest)
	if w.Order == spec.OrderNewestFirst {
		c.Walk.Resume = cmp.Or(c.Walk.Resume, outline.Resume)
	} else {
		c.Walk.Resume = cmp.Or(outline.Resume, c.Walk.Resume)
	}
	return outline
}

// mayStop reports whether the pages after this one can hold nothing new.
func (c *Cursor) mayStop(w *spec.Watch, x Exchange, outline Outline, yield Yield) bool {
	if w.Order != spec.OrderNewestFirst || c.Thorough || c.CompletedAt.IsZero() || yield.Fresh > 0 || yield.Shifted == outline.Count && outline.Count > 0 || c.Walk.Known < c.Reread {
		return false
	}
	pastOverlap := outline.Oldest == 0 || fromMilli(outline.Oldest).Before(c.since(w))
	return x.Page.NotModified && x.Request.Index == 0 && c.Reread == 0 || outline.Count > 0 && pastOverlap
}

func (c *Cursor) complete(w *spec.Watch, spend *meter.Meter, whole bool, now time.Time) {
	walk := c.Walk
	c.CompletedAt = walk.StartedAt
	if whole {
		c.Outlines = c.Outlines[:min(len(c.Outlines), walk.Loops.Pages)]
	}
	spend.EndPoll(&w.Endpoint, c.Events > 0, now)
	c.Walk, c.Events, c.Ahead = Walk{}, 0, 0
	c.Thorough, c.Restarted, c.Interrupted = c.LaggingResume != "", false, false // with a lagging position, the next walk lists known changes again
}
