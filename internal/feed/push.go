package feed

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/inbox"
	"github.com/pollkeeper/pollkeeper/internal/jq"
	"github.com/pollkeeper/pollkeeper/internal/ledger"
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

// Push sends items through the same ledger as polled ones. It returns how many became events, and any warnings.
func (f *Feed) Push(w *spec.Watch, tally *Tally, items Items, now time.Time) (spec.Pushed, []string, error) {
	entries, err := items.entries()
	if err != nil {
		return spec.Pushed{}, nil, err
	}
	f.inherit(entries)
	filter := f.filter(w, now)
	if filter.learning { // a push is news even to a watch that starts from now
		filter.learning, filter.start = false, 0
	}
	var pushed spec.Pushed
	var records []inbox.Record
	for _, e := range entries {
		verdict := f.ledger.Push(e.Sighting, now)
		if verdict == ledger.Duplicate {
			pushed.Duplicates++
		}
		if record, send := filter.record(e, verdict, now); send {
			records = append(records, record)
		}
	}
	pushed.Events = len(records)
	tally.Duplicates += pushed.Duplicates
	warnings := items.Warnings
	if f.mustTrim(w) {
		warnings = append(warnings, f.Trim(w, now)...)
	}
	return pushed, warnings, f.Inbox.Add(f.Epoch, records)
}
