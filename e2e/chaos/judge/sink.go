package judge

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// Drained reports whether a watch's sink ends on the last revision of every record that is still listed.
func (r Run) Drained() bool {
	t := trial{Run: r}
	return t.checkRecords()
}

// checkRecords reports whether the sink is up to date.
func (t *trial) checkRecords() bool {
	greatest, last := t.readSink()
	before := len(t.violations)
	for _, key := range slices.Sorted(maps.Keys(t.Records)) {
		switch revision := t.Records[key]; {
		case slices.Contains(t.Deleted, key):
		case greatest[key] < revision:
			t.breaks(LostItem, "%s is at revision %d, and the sink has %d", key, revision, greatest[key])
		case t.Pushed && last[key] < revision:
			t.breaks(StaleItem, "%s is at revision %d, and its last event has %d", key, revision, last[key])
		}
	}
	return len(t.violations) == before
}

func (t *trial) checkSink() {
	t.checkRecords()
	// An event that was written as the watch ended may still count as pending.
	if feed, lines := t.Receipt.Feed, t.lines(); feed == nil || lines < feed.Delivered || lines > feed.Delivered+feed.Pending {
		t.breaks(BadEvent, "the sink has %d lines, and the receipt's totals are %+v", lines, feed)
	}
}

func (r Run) lines() int { return bytes.Count(r.Sink, []byte("\n")) }

// readSink checks each line, and returns each key's greatest revision, and that of its last event.
func (t *trial) readSink() (greatest, last map[string]int) {
	greatest, last = map[string]int{}, map[string]int{}
	ids, items := map[string]bool{}, map[Item]bool{}
	for line := range bytes.Lines(t.Sink) {
		var event struct {
			ID, Watch, Key string
			Item           Item
		}
		err := json.Unmarshal(line, &event)
		item := event.Item
		switch {
		case err != nil || event.Watch != t.ID || event.Key != item.Key || item.Revision < 1 || item.Revision > t.Records[item.Key]:
			t.breaks(BadEvent, "the feed never listed %q", line)
			continue
		case ids[event.ID]:
			t.breaks(Repeat, "event %s", event.ID)
		case t.Pushed, item.Key == t.SharedKey: // a correction, or the other record, repeats a revision
		case items[item]:
			t.breaks(Repeat, "%s at revision %d, as event %s", item.Key, item.Revision, event.ID)
		case item.Revision < greatest[item.Key]:
			t.breaks(BadEvent, "%s went back from revision %d to %d", item.Key, greatest[item.Key], item.Revision)
		}
		ids[event.ID], items[item], greatest[item.Key], last[item.Key] = true, true, max(greatest[item.Key], item.Revision), item.Revision
	}
	return greatest, last
}
