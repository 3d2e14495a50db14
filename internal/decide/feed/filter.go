package feed

import (
	"math"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

// firstPoll tells a watch with start: now, until a walk is complete, which items were already there when it began.
type firstPoll struct {
	BeganAt    time.Time `json:"began_at,omitzero"`     // when the watch's first run began
	PollFailed bool      `json:"interrupted,omitempty"` // a poll has failed since the last complete walk
	CutShort   bool      `json:"cut_short,omitempty"`   // a poll has ended before its walk could, so the walk may never be complete
}

// filter decides which of the items that are not duplicates become events, and whether as new or as updated.
type filter struct {
	changes       []spec.Change
	start         int64 // unless it is 0, items that were updated before it are recorded but not sent
	skipUntimed   bool  // the same goes for items that have no time
	createdBefore int64 // an unknown key that was created before this is an old item that has been edited
}

func (c *Cursor) filter(w *spec.Watch, now time.Time) filter {
	result := filter{changes: w.Changes, start: unixMilli(startTime(w))}
	switch {
	case !c.CompletedAt.IsZero():
		if known := c.knownUpTo(w); !known.IsZero() && !wantsDeletions(w) { // a key that comes back after its deletion is new
			result.createdBefore = lessOverlap(w, c.byServer(known)).UnixMilli()
		}
	case w.Start == spec.StartNow && (c.PollFailed || c.CutShort || now.Sub(c.BeganAt) > time.Minute): // items may have come since the start
		result.skipUntimed, result.start = !c.CutShort, c.byServer(c.BeganAt).UnixMilli()
	case w.Start == spec.StartNow:
		result.skipUntimed, result.start = true, math.MaxInt64
	}
	return result
}

// apply decides whether an item is sent, and completes its record.
func (f filter) apply(d *decision, now time.Time) {
	beforeStart := (d.updated != 0 || f.skipUntimed) && f.start != 0 && d.updated < f.start
	change := spec.ChangeNew
	if d.record.SeenAt = now.UnixMilli(); d.verdict == newVersion || d.created != 0 && d.created < f.createdBefore {
		d.record.Updated, change = true, spec.ChangeUpdated
	}
	d.send = (d.verdict == newKey || d.verdict == newVersion) && !beforeStart && slices.Contains(f.changes, change)
	if d.send {
		d.encode()
	}
}
