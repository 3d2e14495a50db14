package feed

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// maxRereads bounds how often in a row the same stretch is read again because the last read found rows that had been skipped.
	maxRereads = 3
	// A server's clock that is further behind than this is worth a warning.
	maxQuietSkew = time.Hour

	shiftedWarning = "the pages are found by position, so a row may have been skipped if the list changed during the walk; " +
		"run the watch again to find it, or set page.by_position: false if rows cannot shift"
	shiftingWarning = "rows keep shifting between pages while they are read, so some may have been missed; use larger pages, or paging by key"
	tooLongWarning  = "a walk by position had more rows than dedup.max_keys, so it was not read again, and a row may have been skipped if the list " +
		"changed meanwhile; with page.by_position: true such a walk is read again, and rows may repeat"
	slowClockWarning = "the server's clock, by its Date header, is over an hour behind ours, and the watermark does not pass it"
)

// Commit moves the watermark. Call it when the last complete walk's events are delivered or in the inbox.
func (c *Cursor) Commit() { c.Watermark = times.Latest(c.Watermark, c.Reached) }

// noteClock measures the server's clock on the first page of a walk.
func (c *Cursor) noteClock(x Exchange) {
	if x.Request.Index == 0 {
		c.Behind = 0
		if date := x.Page.Date; !date.IsZero() {
			c.Behind = max(x.Request.At.Sub(date), 0)
		}
	}
}

// byServer turns a time by our clock into one that can be compared with the times of items.
func (c *Cursor) byServer(t time.Time) time.Time { return t.Add(-c.Behind) }

// advance moves the place that the next walk starts from, now that a walk is complete. It returns any warnings.
//
// A walk by position can skip a row, so the next walk starts from the same place, and only that one moves
// it, to where the first had come. If it finds rows that were skipped, the place stays for another walk.
func (c *Cursor) advance(w *spec.Watch) (warnings []string) {
	walk := c.Walk
	reached, resume := fromMilli(min(walk.Newest, c.byServer(walk.StartedAt).UnixMilli())), walk.Resume
	if c.Behind > maxQuietSkew && reached.Before(fromMilli(walk.Newest)) {
		warnings = append(warnings, slowClockWarning)
	}
	c.Reread, c.Unconfirmed = walk.Reread, walk.ByPosition && walk.Loops.Pages > 1
	// Reading more rows again than the ledger holds would send them again, which is done only where the spec says that rows shift.
	if inferred := w.Page.ByPosition == nil && !w.Page.Style.ByPosition(); c.Unconfirmed && inferred && walk.Items > w.Dedup.MaxKeys && !w.Once {
		c.Reread, c.Unconfirmed, warnings = 0, false, append(warnings, tooLongWarning)
	}

	switch {
	case c.Unconfirmed && walk.FoundSkipped && c.Rereads < maxRereads:
		c.Rereads++
		c.Lagging, c.LaggingResume, reached, resume = reached, resume, time.Time{}, ""
	case c.Unconfirmed:
		if walk.FoundSkipped {
			warnings = append(warnings, shiftingWarning)
		}
		c.Rereads, c.ConfirmedAt = 0, c.CompletedAt
		reached, c.Lagging = c.Lagging, reached
		resume, c.LaggingResume = c.LaggingResume, resume
	case w.Page.Style.ByPosition() && w.Page.ByPosition == nil && walk.Loops.Pages > 1: // release 1 read its first page
		reached, c.Lagging = c.Lagging, reached
	default:
		c.Rereads, c.LaggingResume = 0, ""
	}

	c.Reached = times.Latest(c.Reached, reached)
	if c.Behind > 0 && c.Behind < w.Dedup.Window.Std() { // the server's clock may have been set back
		bound := c.byServer(walk.StartedAt)
		for _, mark := range []*time.Time{&c.Watermark, &c.Reached, &c.Lagging} {
			if mark.After(bound) {
				*mark = bound
			}
		}
	}
	if c.Unconfirmed && c.Lagging.After(c.Reached) {
		c.Reread = max(c.Reread, 1) // a 304 on the first page must not cut the second read short
	}
	if resume != "" && resume != c.Resume {
		// The next walk reads other pages. One that looks the same holds a change back to an earlier value.
		c.Resume, c.Outlines = resume, nil
	}
	if c.Unconfirmed && w.Once {
		warnings = append(warnings, shiftedWarning)
	}
	return warnings
}

// knownUpTo returns when the last walk began that can have skipped nothing, or zero.
func (c *Cursor) knownUpTo() time.Time {
	if c.Unconfirmed {
		return c.ConfirmedAt
	}
	return c.CompletedAt
}

// wasSkipped reports whether a fresh item is so old that the watermark was about to leave it behind.
func (c *Cursor) wasSkipped(w *spec.Watch, e entry) bool {
	return c.Unconfirmed && e.Updated != 0 && fromMilli(e.Updated).Before(c.Lagging.Add(-w.Since.Overlap.Std()))
}
