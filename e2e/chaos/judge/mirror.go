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
	// Written is the size of the sink when the page was asked for. It dates events without trusting their seen_at.
	Written int64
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

// find returns the first index from a given one on that matches, or the number of pages.
func (m *Mirror) find(from int, matches func(n int) bool) int {
	for from < len(m.Pages) && !matches(from) {
		from++
	}
	return from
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
func (m *Mirror) WalksSince(at time.Time) int {
	return m.walksWithout("", m.find(0, func(n int) bool { return m.Pages[n].At.After(at) }), len(m.Pages))
}

// row is an item in a consumer's copy of the list. Its last event came from one of Pages[from:to].
type row struct{ revision, from, to int }

// causeOf returns the first page from a given one on that justifies an event. old is the key's row before the event.
func (m *Mirror) causeOf(e event, old row, from int) int {
	return m.find(from, func(n int) bool {
		if e.Change != spec.ChangeDeleted {
			return slices.Contains(m.Pages[n].Items, *e.Item)
		}
		return m.Pages[n].Next == "" && m.walksWithout(e.Key, old.from, n+1) >= 2
	})
}

// checkMirror applies the events to a copy of the list, as a consumer would, and reports whether the copy ends equal to the list.
// Each event needs a cause: a page that is no older than the cause of the event before, and was asked for before the event was written.
func (c *checker) checkMirror() bool {
	m, rows := c.Mirror, map[string]row{}
	var from, to, atOnce int // atOnce counts the deletions whose cause is Pages[from]
	for _, e := range c.events() {
		old, known := rows[e.Key]
		to = m.find(to, func(n int) bool { return m.Pages[n].Written > e.offset })
		cause := m.causeOf(e, old, from)
		if cause < to && cause > from {
			from, atOnce = cause, 0
		}
		if e.Change != spec.ChangeDeleted {
			c.checkUpsert(e, old, cause < to)
			if known {
				c.checkKept(e.Key, old, from)
			}
			rows[e.Key] = row{e.Item.Revision, from, to}
			continue
		}
		delete(rows, e.Key)
		atOnce++
		switch keys := len(rows) + atOnce; {
		case !known:
			c.breaks(Repeat, "event %s deletes %s, which the consumer does not have", e.ID, e.Key)
		case cause >= to:
			c.breaks(WrongDeletion, "event %s deletes %s, which no two complete walks in a row had missed", e.ID, e.Key)
		case atOnce > fewKeys && float64(atOnce) > m.AtMost*float64(keys):
			c.breaks(WrongDeletion, "event %s makes %d deletions at once, of %d keys", e.ID, atOnce, keys)
		}
	}
	return c.compare(rows)
}

// compare reports whether the consumer's copy equals the list.
func (c *checker) compare(rows map[string]row) bool {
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

// checkKept finds a deletion that never came because its row was put back.
func (c *checker) checkKept(key string, kept row, until int) {
	if walks := c.Mirror.soundWalks(key, kept.to, until); walks >= overdue {
		c.breaks(MissedDeletion, "the consumer kept %s through %d walks without it", key, walks)
	}
}

func (c *checker) checkUpsert(e event, old row, listed bool) {
	switch known := old.revision > 0; {
	case e.Item.Revision == old.revision:
		c.breaks(Repeat, "%s at revision %d, as event %s", e.Key, e.Item.Revision, e.ID)
	case e.Item.Revision < old.revision:
		c.breaks(BadEvent, "%s went back from revision %d to %d", e.Key, old.revision, e.Item.Revision)
	case !listed:
		c.breaks(BadEvent, "event %s sends %s at revision %d, which no page had listed since the event before", e.ID, e.Key, e.Item.Revision)
	case known != (e.Change == spec.ChangeUpdated):
		c.breaks(BadEvent, "event %s calls %s %s, and the consumer has revision %d", e.ID, e.Key, e.Change, old.revision)
	}
}
