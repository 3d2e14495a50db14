package feed

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ReadPushed applies a watch's expressions to items that came by push. With no response, $status is 200 and $headers is empty.
func ReadPushed(w *spec.Watch, pushed []json.RawMessage) (Items, error) {
	scope := jq.NewScope(200, nil, "")
	defer scope.Close()
	values := make([]any, len(pushed))
	for i, raw := range pushed {
		var err error
		if values[i], err = jq.Decode(raw); err != nil {
			return Items{}, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	reader := newItemReader(w, scope)
	items, selected, err := reader.readAll(values)
	if err != nil {
		return Items{}, err
	}
	return reader.pack(items, selected, allChanged, inbox.MaxBytes)
}

// Fits reports whether the inbox can take pushed items, and still take the page of a request that is in flight.
func (f *Feed) Fits(w *spec.Watch, items Items) bool {
	size, limit := f.Inbox.Bytes(), inbox.MaxBytes
	if f.expands(w) {
		size, limit = f.Expansion.Listed.Bytes(), maxListedBytes
	}
	return size == 0 || size+len(items.Records) <= limit
}

// PushResult is what a push changed.
type PushResult struct {
	spec.Pushed
	Dropped  int // by select
	Warnings []string
	// Unordered says that an item replaced another version, and that no time shows it to be the later one. Call Recheck.
	Unordered bool
	Earliest  time.Time // of those items, if they have a time
}

const lateWarning = "a pushed item was dropped as late: its key is known, and polls have already read past its time"

// Push admits items as a page's are admitted, and queues their events at once.
func (f *Feed) Push(w *spec.Watch, stats *Stats, pushed Items, now time.Time) (PushResult, error) {
	items, err := pushed.unpack()
	if err != nil {
		return PushResult{}, err
	}
	wanted := f.Cursor.filter(w, now)
	if w.Start == spec.StartNow { // a pushed item was not there at the start, even if the first poll is not complete
		wanted.start = 0
	}
	decisions, err := admit(f.keys(), items, deduper{spec: w, now: now, page: ledger.Pushed, watermark: f.Cursor.Watermark}, wanted)
	if err != nil {
		return PushResult{}, err
	}
	sum, result := sumUp(decisions), PushResult{Warnings: slices.Clip(pushed.Warnings)}
	result.Events, result.Duplicates, result.Dropped = len(sum.records), sum.duplicates, sum.dropped
	stats.Dropped += sum.dropped
	stats.Duplicates, f.Cursor.Named = stats.Duplicates+sum.duplicates, f.Cursor.Named+sum.named
	for _, d := range decisions {
		mayLookDeleted := wantsDeletions(w) && d.known && !d.verdict.isDuplicate() // if its page stays the same, no walk would mark it
		if d.unordered && w.Page.Resume == "" || mayLookDeleted {                  // a feed that resumes would not list the item again
			result.Unordered, result.Earliest = true, times.Earliest(result.Earliest, fromMilli(d.updated))
		}
		if d.verdict == tooLate {
			result.Warnings = append(result.Warnings, lateWarning)
		}
		if d.send && d.readInWalk && !d.v1 { // the walk may have buffered an older version, which must go out first
			f.flush()
		}
	}
	if f.mustTrim(w) {
		result.Warnings = append(result.Warnings, f.Trim(w, now)...)
	}
	queue, epoch := f.queue(w)
	if err = queue.Add(epoch, sum.records); err == nil && len(sum.records) > 0 && f.expands(w) && w.Expand.URL == "" {
		f.Expansion.markSelected(len(sum.records))
	}
	return result, err
}

// maxRecheckedRows bounds how far Recheck sends a walk that could otherwise stop early.
const maxRecheckedRows = 1000

// Recheck makes the next poll read its pages in full, back to a time, so that the versions they list are sent last.
// No request may be in flight.
func (f *Feed) Recheck(from time.Time) {
	c, rows := &f.Cursor, min(f.keys().Len(), maxRecheckedRows)
	c.Cached, c.RowsToReread = nil, max(c.RowsToReread, rows)
	c.RecheckFrom, c.RecheckWalks = times.Earliest(c.RecheckFrom, from), 1
	if c.Walking() { // the walk under way may have passed the item
		c.Walk.RowsToReread, c.RecheckWalks = max(c.Walk.RowsToReread, rows), 2
	}
}
