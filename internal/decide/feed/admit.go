package feed

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/spec"
)

// admit marks a page's items in the ledger, and queues those that are to be sent.
func (f *Feed) admit(w *spec.Watch, x Exchange, now time.Time) (Yield, error) {
	entries, err := x.Page.entries()
	if err != nil || len(entries) == 0 {
		return Yield{}, err
	}
	f.expire(w)
	f.inherit(entries)
	newestFirst := w.Order == spec.OrderNewestFirst
	filter, superseded := f.filter(w, now), f.superseded(w, x.Request, entries)

	yield := Yield{Read: len(entries)}
	ahead := f.ahead(entries)
	var records, edits, newer []inbox.Record
	// A full ledger has forgotten keys, which would pass for skipped rows.
	remembersAll := f.ledger.Len() < w.Dedup.MaxKeys && !f.Cursor.Walk.Forgot
	for i, e := range entries {
		if yield.Warning == "" {
			yield.Warning = f.repeatedKeyWarning(w, e, x.Request.Index)
		}
		verdict, edited := ledger.Duplicate, newestFirst && f.editedInWalk(w, e, x.Request.Index)
		shifted := f.Cursor.Walk.ByPosition && f.ledger.ListedBefore(e.Key, x.Request.Index, f.Cursor.Walk.unchanged)
		if !superseded(i) {
			verdict = f.ledger.Mark(e.Sighting, x.Request.Index, newestFirst)
		}
		if verdict != ledger.Duplicate {
			yield.Fresh++
			yield.FoundSkipped = yield.FoundSkipped || remembersAll && f.Cursor.wasSkipped(w, e)
		} else if shifted {
			yield.Shifted++
		}
		if verdict == ledger.Duplicate || verdict == ledger.Confirmed {
			yield.Duplicates++
		}
		if record, send := filter.record(e, verdict, now); send && edited {
			edits = append(edits, record)
		} else if send && newestFirst && i < ahead {
			newer = append(newer, record)
		} else if send {
			records = append(records, record)
		}
	}
	yield.Events = len(records) + len(edits) + len(newer)
	if newestFirst {
		slices.Reverse(records)
		slices.Reverse(newer)
		f.Inbox.Hold(len(f.Inbox.Buffered), records)
		f.Inbox.Hold(f.Cursor.Ahead-1, newer)
		f.Inbox.Hold(0, edits)
		if ahead < len(entries) {
			f.Cursor.Ahead = 0
		} else if len(newer) > 0 {
			f.Cursor.Ahead++
		}
		return yield, nil
	}
	if len(records) == len(entries) {
		return yield, f.Inbox.AddPage(f.Epoch, records, x.Page.Records)
	}
	return yield, f.Inbox.Add(f.Epoch, records)
}

// inherit keeps known the items whose key or version release 1 computed differently.
func (f *Feed) inherit(entries []entry) {
	for _, e := range entries {
		if e.former != nil {
			f.ledger.Inherit(e.Sighting, *e.former)
		}
	}
}

// ahead returns how many entries of a restarted walk come before those that it had already read. They are newer than all that is held.
func (f *Feed) ahead(entries []entry) (count int) {
	for f.Cursor.Ahead > 0 && count < len(entries) && !f.ledger.MarkedBefore(entries[count].Key, math.MaxInt) {
		count++
	}
	return count
}

// editedInWalk reports whether an entry is a row that shifted here from an earlier page, rather than a part of
// its key's history. If it changed on the way it must go out last, or the older version would have the last word.
func (f *Feed) editedInWalk(w *spec.Watch, e entry, page int) bool {
	if f.Cursor.Thorough && f.ledger.MarkedBefore(e.Key, math.MaxInt) {
		return true // it may have been read before the walk restarted
	}
	return f.ledger.MarkedBefore(e.Key, page) && e.Updated >= f.Cursor.Walk.Oldest && (e.Updated != 0 || w.Page.Resume == "")
}

// expire goes by the last complete walk, not by the clock: a key that one walk skipped is still known to the next.
// A feed that resumes lists everything again when it restarts, so only the cap bounds its ledger.
func (f *Feed) expire(w *spec.Watch) {
	if w.Page.Resume == "" && !f.Cursor.Walking() {
		f.ledger.Expire(f.Cursor.CompletedAt.Add(-w.Dedup.Window.Std()))
	}
}

// superseded tells which of a page's entries are older than another version of their key that has been
// taken. Without it, a page that lists a key's history would send all of it again on each read.
func (f *Feed) superseded(w *spec.Watch, request Task, entries []entry) func(i int) bool {
	age := func(i int) int64 { return cmp.Or(entries[i].Updated, entries[i].counter) }
	switch {
	case w.Updated != "":
	case w.Order == spec.OrderNewestFirst:
		age = func(i int) int64 { return int64(-i) }
	case w.Page.Resume != "":
		age = func(i int) int64 { return int64(i) }
	default:
		return func(int) bool { return false }
	}
	taken := map[uint64]int64{}
	// On the first read past a resume position, a version that the ledger holds is a change back to it.
	unread := w.Updated == "" && w.Order == "" && request.Resumed && len(request.Digest) == 0 && !f.Cursor.Thorough
	for i, e := range entries {
		if !unread && f.ledger.Holds(e.Sighting) {
			taken[e.Key] = age(i)
		}
	}
	return func(i int) bool {
		key := entries[i].Key
		if latest, ok := taken[key]; ok && age(i) < latest {
			return true
		}
		taken[key] = age(i)
		return false
	}
}
