package ledger

import (
	"cmp"
	"slices"
	"time"
)

// Memory is the Ledger that a workflow keeps in its own state. The zero value is empty.
type Memory struct {
	entries          []Entry
	index            map[uint64]int
	minRank, maxRank int
}

// Len implements Ledger.
func (l *Memory) Len() int { return len(l.entries) }

// Load implements Ledger, and never fails.
func (l *Memory) Load(keys []uint64) (Set, error) {
	set := Set{Entries: make(map[uint64]Entry, len(keys)), MinRank: l.minRank, MaxRank: l.maxRank}
	for _, key := range keys {
		if i, stored := l.index[key]; stored {
			set.Entries[key] = l.entries[i]
		}
	}
	return set, nil
}

// Save implements Ledger, and never fails.
func (l *Memory) Save(keys []uint64, set Set) error {
	if l.index == nil {
		l.reindex()
	}
	l.minRank, l.maxRank = set.MinRank, set.MaxRank
	for _, key := range keys {
		e, kept := set.Entries[key]
		switch i, stored := l.index[key]; {
		case kept && stored:
			l.entries[i] = e
		case kept:
			l.index[key], l.entries = len(l.entries), append(l.entries, e)
		case stored: // the last entry fills the gap, since the order is kept in the ranks
			last := l.entries[l.Len()-1]
			l.entries[i], l.index[last.Key] = last, i
			l.entries = l.entries[:l.Len()-1]
			delete(l.index, key)
		}
	}
	return nil
}

// EditUnmarked implements Ledger, and never fails.
func (l *Memory) EditUnmarked(edit Edit) error {
	l.edit(func(e *Entry) bool { return e.Marked || e.GoneAt != 0 || edit(e) })
	return nil
}

// EditGone implements Ledger, and never fails.
func (l *Memory) EditGone(by int64, edit Edit) error {
	l.edit(func(e *Entry) bool { return !e.GoneBy(by) || edit(e) })
	return nil
}

func (l *Memory) edit(edit Edit) {
	kept := l.entries[:0]
	for i := range l.entries {
		if edit(&l.entries[i]) {
			kept = append(kept, l.entries[i])
		}
	}
	if len(kept) < l.Len() {
		l.entries = kept
		l.reindex()
	}
}

// CopyTo saves all the entries in another ledger, which must be empty.
func (l *Memory) CopyTo(other Ledger) error {
	keys := make([]uint64, l.Len())
	for i, e := range l.entries {
		keys[i] = e.Key
	}
	if _, err := other.Load(keys); err != nil {
		return err
	}
	all, _ := l.Load(keys)
	return other.Save(keys, all)
}

// EndWalk implements Ledger. It also ranks the entries that had a mark above the rest.
func (l *Memory) EndWalk() {
	if !slices.ContainsFunc(l.entries, func(e Entry) bool { return e.Marked }) {
		return
	}
	l.sort()
	l.reindex()
	for i := range l.entries {
		l.entries[i].Marked = false
	}
}

// Loss says whether Trim forgot keys that may be seen again.
type Loss struct {
	InWindow bool // it forgot a key whose window had not passed
	Listed   bool // it forgot a key that a page still lists
}

// Trim forgets keys until maxKeys are left: first those that are gone, and then the oldest. To forget a key
// that was gone before windowStart is no loss.
func (l *Memory) Trim(maxKeys int, windowStart time.Time) (loss Loss) {
	excess := l.Len() - maxKeys
	if excess <= 0 {
		return loss
	}
	l.sort()
	for _, listedToo := range []bool{false, true} {
		l.entries = slices.DeleteFunc(l.entries, func(e Entry) bool {
			// A pushed key that is within its window is treated as listed, because a page may yet list it.
			if excess == 0 || !listedToo && (e.GoneAt == 0 || e.Page == Pushed && !e.GoneBy(windowStart.Unix())) {
				return false
			}
			excess--
			loss = Loss{InWindow: loss.InWindow || !e.GoneBy(windowStart.Unix()), Listed: loss.Listed || e.GoneAt == 0}
			return true
		})
	}
	l.reindex()
	return loss
}

// sort puts the oldest entries first. The caller must then call reindex.
func (l *Memory) sort() {
	slices.SortFunc(l.entries, func(a, b Entry) int { return cmp.Or(bit(a.Marked)-bit(b.Marked), a.Rank-b.Rank) })
	for i := range l.entries {
		l.entries[i].Rank = i
	}
	l.minRank, l.maxRank = 0, l.Len()
}

func (l *Memory) reindex() {
	l.index = make(map[uint64]int, l.Len())
	for i, e := range l.entries {
		l.index[e.Key] = i
	}
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
