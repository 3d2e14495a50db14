// Package ledger remembers which version of each key a watch has seen, for as long as it could be seen again.
// It is pure, and holds only hashes.
package ledger

import (
	"cmp"
	"slices"
	"time"
)

// VersionBytes is how much of a version's hash is kept: an edit is missed once in 10^12.
const VersionBytes = 5

// Pushed is the page of an item that came by push, and so from no page.
const Pushed = -1

// Sighting is an item as a page or a push showed it.
type Sighting struct {
	Key     uint64
	Version uint64 // of VersionBytes bytes
	Dropped bool   // by select
	Updated int64  // Unix milliseconds; 0 if not known
	// Alias, unless 0, is a second key for the item. It is known if the ledger holds either key at its version.
	Alias uint64
	// V1 says that release 1 computed the key and version.
	V1 bool
}

// Verdict is what the ledger makes of a sighting.
type Verdict int

// The verdicts.
const (
	Duplicate Verdict = iota
	Confirmed         // a duplicate of a pushed item, which no page had shown yet
	Dropped           // new or changed, but not for sending
	New
	Changed
)

type entry struct {
	key, version uint64
	updated      int64 // of that version, in Unix milliseconds; 0 if not known
	rank         int   // orders entries by age, among the marked and among the rest
	goneAt       int64 // Unix second since which no page lists it; 0 while one does
	page         int
	shown        bool // some version of it got past select
	marked       bool // seen in the walk under way
	v1           bool // release 1 computed the key and version
}

// Ledger is a set of keys with their versions. The zero value is empty.
type Ledger struct {
	entries     []entry
	index       map[uint64]int
	first, last int // the ranks given so far lie between these
}

// Len returns the number of keys.
func (l *Ledger) Len() int { return len(l.entries) }

// Holds reports whether the ledger has a key at that version.
func (l *Ledger) Holds(s Sighting) bool {
	i, known := l.index[s.Key]
	return known && l.entries[i].version == s.Version
}

// Updated returns the time of the version that the ledger holds of a key, or 0 if it has none for it.
func (l *Ledger) Updated(key uint64) (updated int64, known bool) {
	i, known := l.index[key]
	if !known {
		return 0, false
	}
	return l.entries[i].updated, true
}

// Inherit gives an item the entry that release 1 made for it under another key or version, if there is one.
func (l *Ledger) Inherit(s, former Sighting) {
	_, taken := l.index[s.Key]
	if i := l.index[former.Key]; l.Holds(former) && l.entries[i].v1 && (!taken || s.Key == former.Key) {
		delete(l.index, former.Key)
		l.index[s.Key] = i
		l.entries[i].key, l.entries[i].version, l.entries[i].v1 = s.Key, s.Version, false
	}
}

// MarkedBefore reports whether the walk under way saw a key on an earlier page.
func (l *Ledger) MarkedBefore(key uint64, page int) bool {
	i, known := l.index[key]
	return known && l.entries[i].marked && l.entries[i].page < page
}

// ListedBefore is MarkedBefore for a walk that has not marked what it knows to be unchanged, as in Sweep.
func (l *Ledger) ListedBefore(key uint64, page int, unchanged func(page int, key uint64) bool) bool {
	i, known := l.index[key]
	return known && l.entries[i].page < page && l.entries[i].listed(unchanged)
}

func (e entry) listed(unchanged func(page int, key uint64) bool) bool {
	return e.marked || e.goneAt == 0 && e.page != Pushed && unchanged(e.page, e.key)
}

// Mark records a sighting on a page of the walk under way. If olderThanLast, it ranks as older than
// what the walk has marked so far, as on a feed that lists its newest first.
func (l *Ledger) Mark(s Sighting, page int, olderThanLast bool) Verdict {
	verdict := l.mark(s, page, olderThanLast)
	if s.Key = s.Alias; s.Alias != 0 && l.mark(s, page, olderThanLast) == Duplicate {
		return Duplicate
	}
	return verdict
}

func (l *Ledger) mark(s Sighting, page int, olderThanLast bool) Verdict {
	e, verdict := l.see(s)
	if verdict == Duplicate && e.page == Pushed {
		verdict = Confirmed
	}
	e.page, e.goneAt, e.marked = page, 0, true
	if olderThanLast {
		l.first--
		e.rank = l.first
	}
	return verdict
}

// Push records an item that came outside any walk. Its window starts now, unless a page lists it.
func (l *Ledger) Push(s Sighting, now time.Time) Verdict {
	known := l.Len()
	e, verdict := l.see(s)
	if l.Len() > known || e.goneAt != 0 {
		e.goneAt = unixCeil(now)
	}
	if verdict != Duplicate {
		e.page = Pushed
	}
	return verdict
}

func (l *Ledger) see(s Sighting) (*entry, Verdict) {
	i, known := l.index[s.Key]
	if !known {
		if i = len(l.entries); l.index == nil {
			l.index = map[uint64]int{}
		}
		l.entries, l.index[s.Key] = append(l.entries, entry{key: s.Key}), i
	}
	e := &l.entries[i]
	same, shown := known && e.version == s.Version, e.shown
	l.last++
	e.version, e.updated, e.v1, e.shown, e.rank = s.Version, s.Updated, s.V1, shown || !s.Dropped, l.last
	switch {
	case same && (shown || s.Dropped):
		return e, Duplicate
	case s.Dropped:
		return e, Dropped
	case shown:
		return e, Changed
	}
	return e, New
}

// Sweep starts the window of each key that a walk over the whole feed did not see. A walk need not
// mark what it knows to be unchanged: unchanged says whether that covers a key last seen on a page.
// It reports whether any key has gone.
func (l *Ledger) Sweep(now time.Time, unchanged func(page int, key uint64) bool) (gone bool) {
	for i := range l.entries {
		if e := &l.entries[i]; e.goneAt == 0 && !e.listed(unchanged) {
			e.goneAt, e.page, gone = unixCeil(now), min(e.page, 0), true
		}
	}
	return gone
}

// EndWalk clears the marks.
func (l *Ledger) EndWalk() {
	if !slices.ContainsFunc(l.entries, func(e entry) bool { return e.marked }) {
		return
	}
	l.sort()
	for i := range l.entries {
		l.entries[i].marked = false
	}
}

// Expire forgets the keys that have been gone since before a time.
func (l *Ledger) Expire(before time.Time) {
	known := l.Len()
	l.entries = slices.DeleteFunc(l.entries, func(e entry) bool { return e.goneBefore(before) })
	if l.Len() < known {
		l.reindex()
	}
}

// Loss says what a Trim forgot too early.
type Loss struct {
	InWindow bool // a key that was listed, or not gone for long
	Listed   bool // a key that was listed
}

// Trim forgets the oldest keys past a cap, and those that are gone first. Keys that were gone before
// windowStart are no loss.
func (l *Ledger) Trim(maxKeys int, windowStart time.Time) (loss Loss) {
	excess := l.Len() - maxKeys
	if excess <= 0 {
		return loss
	}
	l.order()
	for _, listedToo := range []bool{false, true} {
		l.entries = slices.DeleteFunc(l.entries, func(e entry) bool {
			// A pushed key goes in its turn: a page may yet list it.
			if excess == 0 || !listedToo && (e.goneAt == 0 || e.page == Pushed && !e.goneBefore(windowStart)) {
				return false
			}
			excess--
			loss = Loss{InWindow: loss.InWindow || !e.goneBefore(windowStart), Listed: loss.Listed || e.goneAt == 0}
			return true
		})
	}
	l.reindex()
	return loss
}

func (e entry) goneBefore(t time.Time) bool { return e.goneAt != 0 && e.goneAt <= t.Unix() }

func unixCeil(t time.Time) int64 { return t.Add(time.Second - 1).Unix() }

func (l *Ledger) sort() {
	l.order()
	l.reindex()
}

// order puts the oldest first, and leaves the index stale.
func (l *Ledger) order() {
	slices.SortFunc(l.entries, func(a, b entry) int { return cmp.Or(bit(a.marked)-bit(b.marked), a.rank-b.rank) })
	for i := range l.entries {
		l.entries[i].rank = i
	}
	l.first, l.last = 0, l.Len()
}

func (l *Ledger) reindex() {
	l.index = make(map[uint64]int, l.Len())
	for i, e := range l.entries {
		l.index[e.key] = i
	}
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
