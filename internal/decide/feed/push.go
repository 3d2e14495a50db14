package feed

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ReadPushed applies a watch's expressions to items that came by push. With no response, $status is 200 and $headers is empty.
func ReadPushed(w *spec.Watch, pushed []json.RawMessage) (Items, error) {
	scope := jq.NewScope(200, nil, "")
	defer scope.Close()
	items := make([]any, len(pushed))
	for i, raw := range pushed {
		var err error
		if items[i], err = jq.Decode(raw); err != nil {
			return Items{}, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	reader := newItemReader(w, scope)
	entries, selected, err := reader.readAll(items)
	if err != nil {
		return Items{}, err
	}
	return reader.pack(entries, selected, allChanged, inbox.MaxBytes)
}

// Fits reports whether the inbox can take pushed items, and still take a page that is on its way.
func (f *Feed) Fits(items Items) bool {
	size := f.Inbox.Bytes()
	return size == 0 || size+len(items.Records) <= inbox.MaxBytes
}

// PushResult is what a push changed.
type PushResult struct {
	spec.Pushed
	Warnings []string
	// Unordered says that an item replaced another version, and that no time shows it to be the later one. Call Recheck.
	Unordered bool
}

const lateWarning = "a pushed item was dropped as late: its key is known, and polls have already read past its time"

// Push sends items through the same ledger as polled ones. An item that is older than the version known counts as a duplicate.
func (f *Feed) Push(w *spec.Watch, tally *Stats, items Items, now time.Time) (PushResult, error) {
	entries, err := items.entries()
	if err != nil {
		return PushResult{}, err
	}
	f.inherit(entries)
	filter := f.filter(w, now)
	if f.Cursor.CompletedAt.IsZero() && w.Start == spec.StartNow { // a push is news even to a watch that starts from now
		filter.learning, filter.start = false, 0
	}
	result := PushResult{Warnings: items.Warnings}
	var records []inbox.Record
	for _, e := range entries {
		verdict := ledger.Duplicate
		if !f.isLate(w, e, &result) {
			verdict = f.ledger.Push(e.Sighting, now)
		}
		if verdict == ledger.Duplicate {
			result.Duplicates++
		}
		if record, send := filter.record(e, verdict, now); send {
			records = append(records, record)
			if !e.V1 && f.ledger.MarkedBefore(e.Key, math.MaxInt) { // the walk may be holding an older version, which must go first
				f.Inbox.Release(f.Epoch)
			}
		}
	}
	result.Events = len(records)
	tally.Duplicates += result.Duplicates
	if f.mustTrim(w) {
		result.Warnings = append(result.Warnings, f.Trim(w, now)...)
	}
	return result, f.Inbox.Add(f.Epoch, records)
}

// isLate reports whether a pushed item is older than the version that the ledger holds. Where that cannot be told, it notes so in result.
func (f *Feed) isLate(w *spec.Watch, e entry, result *PushResult) bool {
	held, known := f.ledger.Updated(e.Key)
	switch {
	case !known || e.V1:
		return false
	case e.Updated != 0 && held != 0 && e.Updated != held:
		return e.Updated < held
	case f.ledger.Holds(e.Sighting):
		return false
	case e.Updated != 0 && held == 0 && (w.Since.Param != "" || w.Order != "") && fromMilli(e.Updated).Before(f.Cursor.Watermark.Add(-w.Since.Overlap.Std())):
		// The ledger keeps no time for old keys, and no later poll would ask for this one.
		result.Warnings = append(slices.Clip(result.Warnings), lateWarning)
		return true
	}
	result.Unordered = w.Page.Resume == "" // a feed that resumes lists nothing again
	return false
}

// maxRecheckedRows bounds how deep Recheck sends a walk that could stop early.
const maxRecheckedRows = 1000

// Recheck has the next poll read its pages in full, so that what they list has the last word. No request may be in flight.
func (f *Feed) Recheck() {
	c, rows := &f.Cursor, min(f.ledger.Len(), maxRecheckedRows)
	c.Outlines, c.Reread = nil, max(c.Reread, rows)
	if c.Walking() {
		c.Walk.Reread = max(c.Walk.Reread, rows)
	}
}
