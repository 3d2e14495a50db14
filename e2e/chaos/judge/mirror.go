package judge

import (
	"maps"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// So many keys may vanish at once, whatever their share of the list.
	fewKeys = 10
	// A deletion is due after two walks. The judge allows a third, since a crash can lose a walk that the API saw whole.
	overdue = 3
)

// Mirror is the API's record of a list whose watch sends deletions.
type Mirror struct {
	// AtMost is the spec's deletions.at_most.
	AtMost float64
	// Pages has every answer but the errors, in the order of the requests.
	Pages []Page
}

// Page is what the API answered for one position of a list.
type Page struct {
	At     time.Time
	Worker string
	// Position is empty for the first page, and Next for the last.
	Position, Next string
	Items          []Item
	// Void is set for a 204 or a null list, which ends a walk without completing it.
	Void bool `json:",omitempty"`
	// Partial is set if the API was hiding some of its rows.
	Partial bool `json:",omitempty"`
	// Held is as in a [Request].
	Held bool `json:",omitempty"`
}

func (p Page) lists(key string) bool {
	return slices.ContainsFunc(p.Items, func(item Item) bool { return item.Key == key })
}

// before returns how many pages had been asked for by a time.
func (m *Mirror) before(at time.Time) int {
	n, _ := slices.BinarySearchFunc(m.Pages, at, func(p Page, at time.Time) int { return p.At.Compare(at) })
	return n
}

// read reports whether the watch surely read a page, because it went on from there. Any other answer may have been lost in a crash.
func (m *Mirror) read(n int) bool {
	p := m.Pages[n]
	return n+1 < len(m.Pages) && !p.Held && p.Position != p.Next && m.Pages[n+1].Position == p.Next && m.Pages[n+1].Worker == p.Worker
}

// walksWithout returns the most complete walks in Pages[from:to] that the watch can have made since it last read the key.
func (m *Mirror) walksWithout(key string, from, to int) (walks int) {
	reached := map[string]int{} // for each position, the complete walks before the one that came to it
	for n := from; n < to; n++ {
		p := m.Pages[n]
		reached[""] = walks
		earlier, begun := reached[p.Position]
		switch listed := p.lists(key); {
		case listed && m.read(n):
			walks = 0
			clear(reached)
		case listed, p.Void, !begun:
		case p.Next == "":
			walks = max(walks, earlier+1)
		default:
			reached[p.Next] = earlier
		}
	}
	return walks
}

// soundWalks returns the most walks in a row in Pages[from:to] that lack the key, and were truthful and unbroken from start to end.
func (m *Mirror) soundWalks(key string, from, to int) (most int) {
	var walks int
	var expected string
	for _, p := range m.Pages[from:max(from, to)] {
		if p.Position != expected {
			walks = 0
		}
		if p.Void || p.Partial || p.lists(key) || p.Position != expected && p.Position != "" {
			walks, expected = 0, ""
			continue
		}
		if expected = p.Next; p.Next == "" {
			walks++
			most = max(most, walks)
		}
	}
	return most
}

// WalksSince returns how many complete walks the API has answered that began after a time.
func (m *Mirror) WalksSince(at time.Time) int { return m.walksWithout("", m.before(at), len(m.Pages)) }

// row is an item in a consumer's copy of the list.
type row struct {
	revision int
	since    int // how many pages had been asked for when its last event was made
}

// checkMirror applies the events to a copy of the list, as a consumer would, and reports whether the copy ends equal to the list.
func (c *checker) checkMirror() bool {
	rows := map[string]row{}
	var atOnce, last int // the deletions since the last request, and how many pages had been asked for by then
	for _, e := range c.events() {
		now := c.Mirror.before(e.SeenAt.Add(time.Millisecond)) // seen_at is cut to the millisecond
		if now != last {
			atOnce, last = 0, now
		}
		old, known := rows[e.Key]
		if known {
			c.checkKept(e.Key, old, now)
		}
		if e.Change != spec.ChangeDeleted {
			c.checkUpsert(e, old)
			rows[e.Key] = row{e.Item.Revision, now}
			continue
		}
		delete(rows, e.Key)
		atOnce++
		switch walks, keys := c.Mirror.walksWithout(e.Key, old.since, now), len(rows)+atOnce; {
		case !known:
			c.breaks(Repeat, "event %s deletes %s, which the consumer does not have", e.ID, e.Key)
		case walks < 2:
			c.breaks(WrongDeletion, "event %s deletes %s after %d complete walks without it", e.ID, e.Key, walks)
		case atOnce > fewKeys && float64(atOnce) > c.Mirror.AtMost*float64(keys):
			c.breaks(WrongDeletion, "event %s makes %d deletions at once, of %d keys", e.ID, atOnce, keys)
		}
	}
	equal := true
	for _, key := range slices.Sorted(maps.Keys(c.Records)) {
		got, known := rows[key]
		switch gone := slices.Contains(c.Deleted, key); {
		case gone && known:
			equal = false
			c.breaks(MissedDeletion, "%s is no longer listed, and the consumer still has it", key)
		case !gone && got.revision != c.Records[key]:
			equal = false
			c.breaks(LostItem, "%s is at revision %d, and the consumer has %d", key, c.Records[key], got.revision)
		case known:
			c.checkKept(key, got, len(c.Mirror.Pages))
		}
	}
	return equal
}

// checkKept finds a deletion that came late, or never came because its row was put back.
func (c *checker) checkKept(key string, kept row, until int) {
	if walks := c.Mirror.soundWalks(key, kept.since, until); walks >= overdue {
		c.breaks(MissedDeletion, "the consumer kept %s through %d walks without it", key, walks)
	}
}

func (c *checker) checkUpsert(e event, old row) {
	switch known := old.revision > 0; {
	case e.Item.Revision == old.revision:
		c.breaks(Repeat, "%s at revision %d, as event %s", e.Key, e.Item.Revision, e.ID)
	case e.Item.Revision < old.revision:
		c.breaks(BadEvent, "%s went back from revision %d to %d", e.Key, old.revision, e.Item.Revision)
	case known != (e.Change == spec.ChangeUpdated):
		c.breaks(BadEvent, "event %s calls %s %s, and the consumer has revision %d", e.ID, e.Key, e.Change, old.revision)
	}
}
