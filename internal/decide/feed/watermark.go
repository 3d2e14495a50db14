package feed

import (
	"cmp"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// After this many walks in a row have found skipped rows, the watermark moves all the same.
	maxWalksWithSkips = 3
	// A server's clock that is further behind than this is worth a warning.
	maxQuietLag = time.Hour

	shiftedWarning = "the pages are found by position, so a row may have been skipped if the list changed during the walk; " +
		"run the watch again to find it, or set page.by_position: false if rows cannot shift"
	shiftingWarning = "rows keep shifting between pages while they are read, so some may have been missed; use larger pages, or paging by key"
	tooLongWarning  = "a walk by position had more rows than dedup.max_keys, so it was not read again, and a row may have been skipped if the list " +
		"changed meanwhile; with store: true such a walk is read again, as it is with page.by_position: true, where rows may repeat"
	slowClockWarning = "the server's clock, by its Date header, is over an hour behind ours, and the watermark does not pass it"
)

// watermark is how far a watch has read, and so where its next walk starts. It moves in two steps.
//
//  1. When a walk is complete, advance sets Pending to the newest time that the walk read, but no later than the
//     start of the walk by the server's clock. A walk that fails or is given up moves nothing.
//  2. Once that walk's events are delivered (or in the inbox, if a consumer pulls them), Commit sets Watermark to Pending.
//
// A walk by position (offsets or page numbers) skips a row if the list shifts under it. So what it reached is only
// Tentative: the next walk reads the same stretch again, and makes it Pending unless it finds rows that were skipped.
// The watermark moves back only when the server's clock does, and is forgotten when the spec's updated changes.
type watermark struct {
	Watermark time.Time `json:"watermark,omitzero"`
	Pending   time.Time `json:"reached,omitzero"`
	Tentative time.Time `json:"lagging,omitzero"`
	// Resume is the last value of page.resume. It waits for a second read as the watermark does, but not for Commit.
	Resume          string `json:"resume,omitempty"`
	TentativeResume string `json:"lagging_resume,omitempty"`

	CompletedAt time.Time     `json:"completed_at,omitzero"` // when the last complete walk began
	ClockLag    time.Duration `json:"behind,omitempty"`      // how far the server's clock was behind ours when the last walk began

	Unconfirmed    bool      `json:"unconfirmed,omitempty"` // the last complete walk was by position, and awaits its second read
	ConfirmedAt    time.Time `json:"confirmed_at,omitzero"` // when the last walk began that has had its second read
	WalksWithSkips int       `json:"rereads,omitempty"`     // how many walks in a row have found skipped rows
	RowsToReread   int       `json:"reread,omitempty"`      // how many known rows the next walk must read before it may stop early

	// RecheckFrom is the time of a pushed item that a poll must list again. The next RecheckWalks walks reach back to it.
	RecheckFrom  time.Time `json:"recheck_from,omitzero"`
	RecheckWalks int       `json:"recheck_walks,omitempty"`
}

// Commit moves the watermark. Call it when the last complete walk's events are delivered or in the inbox.
func (m *watermark) Commit() { m.Watermark = times.Latest(m.Watermark, m.Pending) }

// advance records a complete walk, and returns any warnings.
func (m *watermark) advance(w *spec.Watch, walk Walk, stoppedAt304 bool) (warnings []string) {
	if stoppedAt304 { // the later pages were not asked for, so the watermark stays, whatever times the first page has
		walk.Newest = 0
	}
	if m.RecheckWalks = max(m.RecheckWalks-1, 0); m.RecheckWalks == 0 {
		m.RecheckFrom = time.Time{}
	}
	if w.Since.Window != 0 { // a window has been read to its end, also if it was empty
		walk.Newest = unixMilli(walk.Window.Until)
	}
	began := m.byServer(walk.StartedAt)
	reached, resume := fromMilli(min(walk.Newest, began.UnixMilli())), walk.Resume
	if m.ClockLag > maxQuietLag && reached.Before(fromMilli(walk.Newest)) {
		warnings = append(warnings, slowClockWarning)
	}
	m.RowsToReread, m.Unconfirmed = walk.RowsToReread, walk.ByPosition && walk.Loops.Pages > 1
	// A second read of more rows than the ledger keeps would send them again, so it is made only if the spec says that rows shift.
	if inferred := w.Page.ByPosition == nil && !w.Page.Style.ByPosition(); m.Unconfirmed && inferred && walk.Items > maxKeys(w) && !w.Once {
		m.RowsToReread, m.Unconfirmed, warnings = 0, false, append(warnings, tooLongWarning)
	}

	switch {
	case m.Unconfirmed && walk.FoundSkipped && m.WalksWithSkips < maxWalksWithSkips: // nothing moves, and the stretch is read once more
		m.WalksWithSkips++
		m.Tentative, m.TentativeResume, reached, resume = reached, resume, time.Time{}, ""
	case m.Unconfirmed: // this walk confirms the one before, and now waits for its own second read
		if walk.FoundSkipped {
			warnings = append(warnings, shiftingWarning)
		}
		m.WalksWithSkips, m.ConfirmedAt = 0, m.CompletedAt
		reached, m.Tentative = m.Tentative, reached
		resume, m.TentativeResume = m.TentativeResume, resume
	case w.Page.Style.ByPosition() && w.Page.ByPosition == nil && walk.Loops.Pages > 1: // release 1 began the walk, and did not set ByPosition
		reached, m.Tentative = m.Tentative, reached
	default:
		m.WalksWithSkips, m.TentativeResume = 0, ""
	}

	if reached.IsZero() && m.Pending.IsZero() && w.Since.Window != 0 { // the first window awaits its second read, so its start must not move with the clock
		reached = walk.Window.Since.Add(w.Since.Overlap.Std())
	}
	m.Pending, m.Resume, m.CompletedAt = times.Latest(m.Pending, reached), cmp.Or(resume, m.Resume), walk.StartedAt
	if m.ClockLag > 0 && m.ClockLag < w.Dedup.Window.Std() { // the server's clock may have been set back
		for _, t := range []*time.Time{&m.Watermark, &m.Pending, &m.Tentative} {
			if t.After(began) {
				*t = began
			}
		}
	}
	if m.Unconfirmed && m.Tentative.After(m.Pending) {
		m.RowsToReread = max(m.RowsToReread, 1) // a 304 on the first page must not cut the second read short
	}
	if m.Unconfirmed && w.Once && !walk.Window.Behind {
		warnings = append(warnings, shiftedWarning)
	}
	return warnings
}

// wasSkipped reports whether a fresh item with this time is so old that the watermark was about to leave it behind.
func (m *watermark) wasSkipped(w *spec.Watch, updated int64) bool {
	return m.Unconfirmed && updated != 0 && fromMilli(updated).Before(lessOverlap(w, m.Tentative))
}

// knownUpTo returns when the last walk began that can have skipped nothing, or where the last such window ended, or zero.
func (m *watermark) knownUpTo(w *spec.Watch) time.Time {
	switch {
	case w.Since.Window != 0:
		return m.Pending
	case m.Unconfirmed:
		return m.ConfirmedAt
	}
	return m.CompletedAt
}

// measureClock compares our clock with the Date header of a walk's first page, which is zero if there was none.
func (m *watermark) measureClock(askedAt, date time.Time) {
	if m.ClockLag = 0; !date.IsZero() {
		m.ClockLag = max(askedAt.Sub(date), 0)
	}
}

// byServer converts a time by our clock into one that can be compared with the times of items.
func (m *watermark) byServer(t time.Time) time.Time { return t.Add(-m.ClockLag) }

// since returns the time from which the next walk must read, or zero if there is neither a watermark nor a start time.
func (m *watermark) since(w *spec.Watch) time.Time {
	from := times.Latest(m.Watermark, startTime(w))
	if w.Since.Window != 0 { // the next window follows at once, and the events of the last are safe in the inbox
		from = times.Latest(from, m.Pending)
	}
	if from.IsZero() {
		return from
	}
	return times.Earliest(lessOverlap(w, from), m.RecheckFrom)
}

// lessOverlap goes back by since.overlap, which is how long after its own time an item may first be listed.
func lessOverlap(w *spec.Watch, t time.Time) time.Time { return t.Add(-w.Since.Overlap.Std()) }
