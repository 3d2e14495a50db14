package feed

import (
	"cmp"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Exchange is one try of a watch's request.
type Exchange struct {
	Request Request
	Attempt meter.Attempt
	Page    *Page // if it was answered
}

// Yield is what the ledger made of a page's changed items. The zero value is right for a page with none.
type Yield struct {
	Read       int // items that the page carried
	Fresh      int // that no page had shown at that version
	Events     int
	Duplicates int
}

// StepResult is what one exchange changed.
type StepResult struct {
	meter.Entry
	Warnings  []string
	Advised   bool  // the tally's advice is new
	Completed *Walk // the walk that this page ended
	Whole     bool  // and that walk saw the feed to its end
}

// Step moves the cursor past an exchange whose items the ledger has already taken.
func (c *Cursor) Step(w *spec.Watch, spend *meter.Meter, tally *Tally, x Exchange, yield Yield, now time.Time) StepResult {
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
	if x.Page.NotModified {
		tally.NotModified++
	} else {
		tally.Duplicates += x.Page.Count - yield.Read + yield.Duplicates
	}
	c.Events += yield.Events
	gaps := c.gapWarnings(w, x.Request)
	step.Warnings = slices.Concat(x.Page.Warnings, gaps)

	advice := tally.count(w, yield.Events, now)
	outline := c.pass(w, x)
	stuck := c.Walk.Trail.Pass(w.Page.Style, x.Request.Position, xxhash.Sum64(outline.Digest), outline.Next)
	switch {
	case x.Page.Ending != nil || stuck != nil:
		step.Ending = cmp.Or(x.Page.Ending, stuck)
		c.rewind()
	case outline.Next != nil && !c.mayStop(w, x, outline, yield):
		c.Walk.Next = *outline.Next
	default:
		step.Completed, step.Whole = new(c.Walk), outline.Next == nil
		advice = cmp.Or(tally.complete(w, c.Events == 0), advice)
		c.complete(w, spend, step.Whole, now)
	}
	if advice != nil {
		step.Advised, tally.Advice = tally.Advice == nil || tally.Advice.Reason != advice.Reason, advice
		if w.Advice.HandOff {
			step.Ending = cmp.Or(step.Ending, meter.End(spec.HandedOff, spec.ReasonWebhooks, "%s", advice.Message))
		}
	}
	unchanged := step.Completed != nil && x.Request.Index == 0 && (x.Page.Changed == 0 || x.Request.Resumed && x.Page.Count == 0)
	step.Quiet = unchanged && step.Ending == nil && !step.Advised && len(gaps) == 0 && x.Attempt.Unpaced(&w.Endpoint)
	return step
}

func (c *Cursor) restart(how Restart) {
	walking := c.Walking()
	c.rewind()
	if c.Thorough = true; walking {
		c.Ahead = 1
	}
	if how == RestartFeed {
		c.Resume = ""
	} else {
		c.Restarted = true
	}
}

// gapWarnings warns when since.max_age leaves out a stretch that no walk has covered.
func (c *Cursor) gapWarnings(w *spec.Watch, request Request) []string {
	covered := meter.Latest(c.CompletedAt, startTime(w))
	if request.Index == 0 && !covered.IsZero() && covered.Before(farthestBack(w, request.At)) {
		return []string{"since.max_age did not reach back to where the feed was last read, so items may have been missed"}
	}
	return nil
}

// pass adds a page to the walk and returns its outline, which for a 304 is the one from before.
func (c *Cursor) pass(w *spec.Watch, x Exchange) Outline {
	index, outline := x.Request.Index, x.Page.Outline
	outline.ReadAt = x.Request.At
	if x.Page.NotModified && index < len(c.Outlines) {
		outline = c.Outlines[index]
		outline.Next = cmp.Or(x.Page.Next, outline.Next)
	}
	if index == 0 {
		c.Walk = Walk{StartedAt: x.Request.At}
	}
	if c.keep(index, outline) {
		c.Walk.Changed = append(slices.Clip(c.Walk.Changed), x.Page.Changed)
	}
	c.Walk.Items += outline.Count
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
	if w.Order != spec.OrderNewestFirst || c.Thorough || c.CompletedAt.IsZero() || yield.Fresh > 0 {
		return false
	}
	pastOverlap := outline.Oldest == 0 || fromMilli(outline.Oldest).Before(c.since(w))
	return x.Page.NotModified && x.Request.Index == 0 || outline.Count > 0 && pastOverlap
}

func (c *Cursor) complete(w *spec.Watch, spend *meter.Meter, whole bool, now time.Time) {
	walk := c.Walk
	reached := fromMilli(min(walk.Newest, walk.StartedAt.UnixMilli()))
	if w.Page.Style.ByPosition() && walk.Trail.Pages > 1 {
		reached, c.Lagging = c.Lagging, reached
	}
	c.Reached = meter.Latest(c.Reached, reached)
	if walk.Resume != "" && walk.Resume != c.Resume {
		// The next walk reads other pages. One that looks the same holds a change back to an earlier value.
		c.Resume, c.Outlines = walk.Resume, nil
	}
	c.CompletedAt = walk.StartedAt
	if whole {
		c.Outlines = c.Outlines[:min(len(c.Outlines), walk.Trail.Pages)]
	}
	spend.EndPoll(&w.Endpoint, c.Events > 0, now)
	c.Walk, c.Events, c.Ahead = Walk{}, 0, 0
	c.Thorough, c.Restarted, c.Interrupted = false, false, false
}
