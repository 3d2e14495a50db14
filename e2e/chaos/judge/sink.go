package judge

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// Drained reports whether a watch's sink holds the last revision of every record.
func (r Run) Drained() bool {
	t := trial{Run: r}
	return maps.Equal(t.readSink(), r.Records)
}

func (t *trial) checkSink() {
	latest := t.readSink()
	for _, key := range slices.Sorted(maps.Keys(t.Records)) {
		if latest[key] < t.Records[key] {
			t.breaks(LostItem, "%s is at revision %d, and the sink has %d", key, t.Records[key], latest[key])
		}
	}
	// An event that was written as the watch ended may still count as pending.
	if feed, lines := t.Receipt.Feed, t.lines(); feed == nil || lines < feed.Delivered || lines > feed.Delivered+feed.Pending {
		t.breaks(BadEvent, "the sink has %d lines, and the receipt's totals are %+v", lines, feed)
	}
}

func (r Run) lines() int { return bytes.Count(r.Sink, []byte("\n")) }

// readSink checks each line, and returns each key's greatest revision.
func (t *trial) readSink() map[string]int {
	latest, ids, items := map[string]int{}, map[string]bool{}, map[Item]bool{}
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
		case items[item]:
			t.breaks(Repeat, "%s at revision %d, as event %s", item.Key, item.Revision, event.ID)
		case item.Revision < latest[item.Key]:
			t.breaks(BadEvent, "%s went back from revision %d to %d", item.Key, latest[item.Key], item.Revision)
		}
		ids[event.ID], items[item], latest[item.Key] = true, true, max(latest[item.Key], item.Revision)
	}
	return latest
}
