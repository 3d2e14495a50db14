package feed

import (
	"cmp"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/spec"
)

// verdict says whether an item is a duplicate. It is one if
//   - the ledger has it at the same version, under its key or the second key that aliasOf may give it (see polled);
//   - release 1 recorded it under a key or version that is now computed differently (see inherit);
//   - its page also lists a later version of its key, which the ledger has or has just got (see decide); or
//   - it was pushed, and is older than the version in the ledger or than what polls have read (see pushed).
//
// Items that the page's digest shows to be unchanged count as duplicates too, but never come this far.
type verdict int

const (
	duplicate  verdict = iota
	tooLate            // a pushed item that is taken for a duplicate because polls have read past its time
	confirmed          // a duplicate of a pushed item, yet fresh to the walk, as no page had listed it
	unselected         // a new key or version that the spec's select drops
	newKey
	newVersion
)

func (v verdict) isDuplicate() bool { return v <= confirmed }
func (v verdict) isFresh() bool     { return v >= confirmed }

// deduper judges the items of one page or push against their entries in the ledger, and updates those entries.
type deduper struct {
	ledger.Set
	spec      *spec.Watch
	now       time.Time
	page      int       // the page's index in its walk, or ledger.Pushed
	watermark time.Time // only pushed items are compared with it
	// allUnread says that this is the first read past a resume position. A version that the ledger has is
	// then a change back to that version, and says nothing of how much of the page has been taken.
	allUnread bool
}

func (d *deduper) decide(items []item) []decision {
	for _, it := range items {
		d.inherit(it)
	}
	decisions := make([]decision, len(items))
	taken := make(map[uint64]int64, len(items)) // for each key, the recency of the version that was taken last
	for i, it := range items {
		e, known := d.Entries[it.key]
		decisions[i] = decision{item: &items[i], readInWalk: e.Marked}
		if known && e.Version == it.version && !d.allUnread {
			taken[it.key] = d.recency(i, it)
		}
	}
	for i, it := range items {
		next := &decisions[i]
		next.before, next.known = d.Entries[it.key]
		switch latest, found := taken[it.key]; {
		case d.page == ledger.Pushed:
			next.verdict, next.unordered = d.pushed(it)
		case found && d.recency(i, it) < latest: // or else a page that lists a key's history would send all of it on each read
			next.verdict = duplicate
		default:
			next.verdict, taken[it.key] = d.polled(it), d.recency(i, it)
		}
	}
	return decisions
}

// recency is higher for the later of two versions that a page lists, and is the same for all if the spec gives no order.
func (d *deduper) recency(i int, it item) int64 {
	switch {
	case d.spec.Updated != "":
		return cmp.Or(it.updated, it.counter)
	case d.spec.Order == spec.OrderNewestFirst:
		return int64(-i)
	case d.spec.Page.Resume != "":
		return int64(i)
	}
	return 0
}

// inherit moves the entry that release 1 made for an item to the key and version that the item has now.
func (d *deduper) inherit(it item) {
	if it.former == nil {
		return
	}
	e := d.Entries[it.former.key]
	if _, taken := d.Entries[it.key]; e.V1 && e.Version == it.former.version && (!taken || it.key == e.Key) {
		delete(d.Entries, e.Key)
		e.Key, e.Version, e.V1 = it.key, it.version, false
		d.Entries[e.Key] = e
	}
}

// compare judges an item by the entry of one key, and returns that entry brought up to date.
func (d *deduper) compare(key uint64, it item) (ledger.Entry, verdict) {
	e, known := d.Entries[key]
	result := newKey
	switch e.Dropped = e.Dropped && e.Version == it.version && d.spec.Expand.URL != ""; {
	case e.Dropped:
		result, it.dropped = duplicate, true
	case known && e.Version == it.version && (e.Selected || it.dropped):
		result = duplicate
	case it.dropped:
		result = unselected
	case e.Selected:
		result = newVersion
	}
	d.MaxRank++
	e.Key, e.Version, e.Updated, e.V1, e.Selected, e.Rank = key, it.version, it.updated, it.v1, e.Selected || !it.dropped, d.MaxRank
	return e, result
}

// polled records an item under both its keys. It is a duplicate if it is one under either.
func (d *deduper) polled(it item) verdict {
	result := d.mark(it.key, it)
	if it.alias != 0 && d.mark(it.alias, it) == duplicate {
		return duplicate
	}
	return result
}

func (d *deduper) mark(key uint64, it item) verdict {
	e, result := d.compare(key, it)
	if result == duplicate && e.Page == ledger.Pushed {
		result = confirmed
	}
	if d.spec.Order == spec.OrderNewestFirst { // each item is then older than all that the walk has read
		d.MinRank--
		e.Rank = d.MinRank
	}
	e.Page, e.GoneAt, e.Misses, e.Marked = d.page, 0, 0, true
	d.Entries[key] = e
	return result
}

// pushed records an item unless it came late. It is unordered if it replaces a version, and no time shows it to be the later one.
func (d *deduper) pushed(it item) (result verdict, unordered bool) {
	stored, known := d.Entries[it.key]
	listedAgain := !d.spec.SendsSince() && d.spec.Order == "" || !fromMilli(it.updated).Before(lessOverlap(d.spec, d.watermark))
	switch {
	case !known || it.v1:
	case it.updated != 0 && stored.Updated != 0 && it.updated != stored.Updated:
		if it.updated < stored.Updated {
			return duplicate, false
		}
	case stored.Version == it.version:
	case it.updated != 0 && stored.Updated == 0 && !listedAgain:
		return tooLate, false // the ledger keeps no time for old keys, and no later poll would put this one right
	default:
		unordered = true
	}
	e, result := d.compare(it.key, it)
	if !known || e.GoneAt != 0 {
		e.StartWindow(d.now)
	}
	if result != duplicate {
		e.Page = ledger.Pushed
	}
	d.Entries[it.key] = e
	return result, unordered
}
