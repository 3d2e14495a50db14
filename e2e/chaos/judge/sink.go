package judge

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Drained reports whether a watch's sink ends on the last revision of every record that is still listed, and for a mirror on no other.
func (r Run) Drained() bool {
	return (&checker{Run: r}).checkRecords()
}

// checkRecords reports whether the sink is up to date.
func (c *checker) checkRecords() bool {
	if c.Mirror != nil {
		return c.checkMirror()
	}
	greatest, last := c.readSink()
	before := len(c.violations)
	for _, key := range slices.Sorted(maps.Keys(c.Records)) {
		switch revision := c.Records[key]; {
		case slices.Contains(c.Deleted, key):
		case greatest[key] < revision:
			c.breaks(LostItem, "%s is at revision %d, and the sink has %d", key, revision, greatest[key])
		case c.Pushed && last[key] < revision:
			c.breaks(StaleItem, "%s is at revision %d, and its last event has %d", key, revision, last[key])
		}
	}
	return len(c.violations) == before
}

func (c *checker) checkSink() {
	c.checkRecords()
	if c.Stored {
		c.checkNumbers()
	}
	// An event that was written as the watch ended may still count as pending.
	if feed, lines := c.Receipt.Feed, c.lines(); feed == nil || lines < feed.Delivered+feed.Rejected || lines > feed.Delivered+feed.Rejected+feed.Pending {
		c.breaks(BadEvent, "the sink has %d lines, and the receipt's totals are %+v", lines, feed)
	}
}

// checkNumbers finds an event that was stored and never written, even if a later one made up for it.
// The epoch in an ID changes when an activity is lost, but the numbers go on.
func (c *checker) checkNumbers() {
	var last int64
	for _, e := range c.validEvents() {
		_, number, _ := inbox.ParseID(e.ID)
		switch {
		case number > last+1:
			c.breaks(LostItem, "event %s follows number %d", e.ID, last)
		case number <= last:
			c.breaks(Repeat, "event %s follows number %d", e.ID, last)
		}
		last = max(last, number)
	}
}

func (r Run) lines() int { return bytes.Count(r.Sink, []byte("\n")) }

type event struct {
	ID, Watch, Key string
	Rejected       string
	Change         spec.Change
	Item           *Item
	offset         int64 // in the sink
}

// events checks each line of the sink on its own, and returns those that are events of this feed.
func (c *checker) events() (events []event) {
	ids := map[string]bool{}
	var offset int64
	for line := range bytes.Lines(c.Sink) {
		e := event{offset: offset}
		offset += int64(len(line))
		if err := json.Unmarshal(line, &e); err != nil || !c.couldSend(e) {
			c.breaks(BadEvent, "the feed never listed %q", line)
			continue
		}
		if ids[e.ID] {
			c.breaks(Repeat, "event %s", e.ID)
		}
		ids[e.ID], events = true, append(events, e)
	}
	return events
}

// validEvents is events without the report of bad lines.
func (r Run) validEvents() []event { return (&checker{Run: r}).events() }

func (r Run) couldSend(e event) bool {
	if e.Watch != r.ID || (e.Rejected != "") != (r.Received && Rejects(e.Key)) {
		return false
	}
	if e.Change == spec.ChangeDeleted {
		return r.Mirror != nil && e.Item == nil && r.Records[e.Key] > 0
	}
	return e.Item != nil && e.Item.Key == e.Key && (e.Item.Detail == e.Key) == r.Expanded && e.Item.Revision >= 1 && e.Item.Revision <= r.Records[e.Key]
}

// readSink checks the order of each key's events, and returns its greatest revision, and that of its last event.
func (c *checker) readSink() (greatest, last map[string]int) {
	greatest, last = map[string]int{}, map[string]int{}
	items := map[Item]bool{}
	for _, e := range c.events() {
		item := *e.Item
		switch {
		case c.Pushed, item.Key == c.SharedKey: // a correction, or the other record, repeats a revision
		case items[item]:
			c.breaks(Repeat, "%s at revision %d, as event %s", item.Key, item.Revision, e.ID)
		case item.Revision < greatest[item.Key]:
			c.breaks(BadEvent, "%s went back from revision %d to %d", item.Key, greatest[item.Key], item.Revision)
		}
		items[item], greatest[item.Key], last[item.Key] = true, max(greatest[item.Key], item.Revision), item.Revision
	}
	return greatest, last
}
