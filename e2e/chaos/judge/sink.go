package judge

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// Drained reports whether a watch's sink ends on the last revision of every record that is still listed.
func (r Run) Drained() bool {
	return (&checker{Run: r}).checkRecords()
}

// checkRecords reports whether the sink is up to date.
func (c *checker) checkRecords() bool {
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
	// An event that was written as the watch ended may still count as pending.
	if feed, lines := c.Receipt.Feed, c.lines(); feed == nil || lines < feed.Delivered || lines > feed.Delivered+feed.Pending {
		c.breaks(BadEvent, "the sink has %d lines, and the receipt's totals are %+v", lines, feed)
	}
}

func (r Run) lines() int { return bytes.Count(r.Sink, []byte("\n")) }

// readSink checks each line, and returns each key's greatest revision, and that of its last event.
func (c *checker) readSink() (greatest, last map[string]int) {
	greatest, last = map[string]int{}, map[string]int{}
	ids, items := map[string]bool{}, map[Item]bool{}
	for line := range bytes.Lines(c.Sink) {
		var event struct {
			ID, Watch, Key string
			Item           Item
		}
		err := json.Unmarshal(line, &event)
		item := event.Item
		switch {
		case err != nil || event.Watch != c.ID || event.Key != item.Key || item.Revision < 1 || item.Revision > c.Records[item.Key]:
			c.breaks(BadEvent, "the feed never listed %q", line)
			continue
		case ids[event.ID]:
			c.breaks(Repeat, "event %s", event.ID)
		case c.Pushed, item.Key == c.SharedKey: // a correction, or the other record, repeats a revision
		case items[item]:
			c.breaks(Repeat, "%s at revision %d, as event %s", item.Key, item.Revision, event.ID)
		case item.Revision < greatest[item.Key]:
			c.breaks(BadEvent, "%s went back from revision %d to %d", item.Key, greatest[item.Key], item.Revision)
		}
		ids[event.ID], items[item], greatest[item.Key], last[item.Key] = true, true, max(greatest[item.Key], item.Revision), item.Revision
	}
	return greatest, last
}
