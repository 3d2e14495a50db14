// Package ledger remembers which version of each key a watch has seen, for as long as it could be seen again.
// In history it stores only hashes. The rules that call an item a duplicate are in package feed, and are the same for every ledger.
package ledger

const (
	// VersionBytes is how much of a version's hash is kept: an edit is missed once in 10^12.
	VersionBytes = 5
	// Pushed is the Page of an entry whose version came by push, and has not been on a page since.
	Pushed = -1
)

// Ledger is read and written a page of items at a time, so it may have more keys than fit in memory.
type Ledger interface {
	// Load returns the entries that exist for these keys. A key may be given twice.
	Load(keys []uint64) (Set, error)
	// Save stores what the set has for the keys that it was loaded with, and deletes those of them that it lacks.
	Save(keys []uint64, set Set) error
	// Len returns the number of keys.
	Len() int
	// EditUnmarked edits each entry that is neither marked nor gone, and EditGone each that was gone by a Unix second.
	EditUnmarked(Edit) error
	EditGone(by int64, edit Edit) error
	// EndWalk clears the marks.
	EndWalk()
}

// Edit may change an entry, but not its key. If it returns false, the entry is forgotten.
type Edit func(*Entry) (keep bool)

// Set is a copy of some of a ledger's entries, by key.
type Set struct {
	Entries          map[uint64]Entry
	MinRank, MaxRank int // the ranks of all the ledger's entries lie between these
}

// Entry is what is known of one key.
type Entry struct {
	Key, Version uint64
	Updated      int64 // the time of that version, in Unix milliseconds, or 0 if it is not known
	Rank         int   // a full ledger forgets the lowest ranks first, and marked entries last
	GoneAt       int64 // the Unix second since which no page has listed the key, or 0 while one does
	Page         int   // the index of the page that listed it last
	Selected     bool  // the spec's select has kept some version of it
	Dropped      bool  // select dropped this version once expand had fetched it, and has kept none
	Marked       bool  // the walk under way has read it
	V1           bool  // release 1 computed the key and version

	// These serve deletions, and are set only for a watch with a store.
	Misses   uint8  // how many complete walks in a row have not listed the key
	PushedAt int64  // when it was last pushed, in Unix milliseconds
	Name     string // the key as text, or "" if no item with it has been kept since the watch moved into the store
}

// MarkedBefore reports whether the walk under way read the key on a page before this one.
func (e Entry) MarkedBefore(page int) bool { return e.Marked && e.Page < page }

// Listed reports whether the walk under way has found the key. A walk does not mark the keys in the parts of a page
// that are the same as before, so unchanged must say whether a key lies in such a part.
func (e Entry) Listed(unchanged func(page int, key uint64) bool) bool {
	return e.Marked || e.GoneAt == 0 && e.Page != Pushed && unchanged(e.Page, e.Key)
}
