package feed

import (
	"math"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/spec"
)

// filter decides which fresh items become events, and with which change.
type filter struct {
	changes       []spec.Change
	start         int64 // items updated before it are only learnt
	learning      bool  // and so are items with no time
	createdBefore int64 // an unknown key created before it is an old item that was edited
}

func (f *Feed) filter(w *spec.Watch, now time.Time) filter {
	c := &f.Cursor
	result := filter{changes: w.Changes, start: unixMilli(startTime(w))}
	switch {
	case !c.CompletedAt.IsZero():
		if known := c.knownUpTo(); !known.IsZero() {
			result.createdBefore = c.byServer(known).Add(-w.Since.Overlap.Std()).UnixMilli()
		}
	case w.Start == spec.StartNow && (c.Interrupted || c.CutShort || now.Sub(c.BeganAt) > time.Minute): // what came meanwhile was not there at the start
		result.learning, result.start = !c.CutShort, c.byServer(c.BeganAt).UnixMilli()
	case w.Start == spec.StartNow:
		result.learning, result.start = true, math.MaxInt64
	}
	return result
}

func (f filter) record(e entry, verdict ledger.Verdict, now time.Time) (inbox.Record, bool) {
	if verdict != ledger.New && verdict != ledger.Changed || (e.Updated != 0 || f.learning) && f.start != 0 && e.Updated < f.start {
		return inbox.Record{}, false
	}
	record, change := e.record, spec.ChangeNew
	if record.SeenAt = now.UnixMilli(); verdict == ledger.Changed || e.created != 0 && e.created < f.createdBefore {
		record.Updated, change = true, spec.ChangeUpdated
	}
	return record, slices.Contains(f.changes, change)
}
