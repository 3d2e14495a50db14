package feed

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Under expand, an admitted item waits in a queue of its own until it has been fetched, and only then enters the inbox. That
// queue is saved with the ledger, so a crash or a spent budget loses no item. No page is asked for while it has any.
const (
	listedEpoch = "listed"
	// roundItems is the most items that one activity is given.
	roundItems = 100
	// Without a store these bound the queue, as compressed bytes, so that a checkpoint fits a payload.
	maxListedBytes = 128 << 10 // of one page, of pushes, and of the results that wait for an earlier one
	maxRoundBytes  = 384 << 10 // of all the results that are not yet in the inbox
	// maxStoredBuffer is how much of them a store keeps back so that they can go out oldest first.
	maxStoredBuffer = 1 << 20
)

// Expansion is the items that wait to be fetched. It is stored in checkpoints, so its JSON names are fixed.
type Expansion struct {
	Listed inbox.Inbox `json:"listed,omitzero"`
	Ahead  []Expanded  `json:"ahead,omitempty"` // results that came before that of an earlier item
	// Missing has, by an item's number, when it was first not found.
	Missing map[int64]time.Time `json:"missing,omitempty"`
	Largest int                 `json:"largest,omitempty"` // the size of the last round's largest result
	// Selected has the items that were pushed under a spec without expand. Select has seen them, so they only wait their turn.
	Selected []Span `json:"selected,omitempty"`
}

// Span is a run of numbers in Expansion.Listed, with both ends included.
type Span struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

// markSelected adds the last so many listed items to Selected.
func (e *Expansion) markSelected(items int) {
	span, spans := Span{e.Listed.Numbered - int64(items) + 1, e.Listed.Numbered}, e.Selected
	if n := len(spans); n > 0 && spans[n-1].Last+1 == span.First {
		span.First, spans = spans[n-1].First, spans[:n-1]
	}
	e.Selected = append(slices.Clip(spans), span)
}

// Waiting returns how many items are to be fetched before the next page.
func (e *Expansion) Waiting() int { return e.Listed.Pending() }

// Expanded is what became of one listed item.
type Expanded struct {
	Number  int64  `json:"number"`           // its place in Expansion.Listed
	Record  []byte `json:"record,omitempty"` // packed; empty if select dropped it
	Warning string `json:"warning,omitempty"`
}

// expands reports whether admitted items must wait in Expansion. They do so behind any that an earlier spec left there.
func (f *Feed) expands(w *spec.Watch) bool { return w.Expand.URL != "" || f.Expansion.Waiting() > 0 }

// queue returns where admitted items go, and the epoch to number them under.
func (f *Feed) queue(w *spec.Watch) (*inbox.Inbox, string) {
	if f.expands(w) {
		return &f.Expansion.Listed, listedEpoch
	}
	return &f.Inbox, f.Epoch
}

// flush numbers all that was buffered so that it could go out oldest first.
func (f *Feed) flush() {
	f.Inbox.Flush(f.Epoch)
	f.Expansion.Flush()
}

// BufferIsFull reports whether so many listed items are kept back, to go out oldest first, that they must be flushed.
// It goes by a compressed size, so a workflow must record the answer.
func (e *Expansion) BufferIsFull(w *spec.Watch) bool {
	if w.Store {
		return e.Listed.Bytes() > maxStoredBuffer
	}
	return e.Listed.Bytes() > maxListedBytes
}

// Flush has the listed items that were kept back wait to be fetched.
func (e *Expansion) Flush() { e.Listed.Flush(listedEpoch) }

// awaitExpansion keeps the poll open, and any ending back, while items wait to be fetched. It undoes that once none does.
func (f *Feed) awaitExpansion(spend *meter.Meter, stats *Stats, x Exchange, step *StepResult) {
	switch {
	case f.Expansion.Waiting() == 0:
		spend.EndDetour()
		step.Ending, stats.Ending = cmp.Or(step.Ending, stats.Ending), nil
	case x.Page != nil:
		step.Ending, stats.Ending = nil, step.Ending
		fallthrough
	default:
		spend.BeginDetour()
		step.Quiet = false
	}
}

// stepRound records a round, and moves the items that are now complete and in order to the inbox.
func (f *Feed) stepRound(w *spec.Watch, spend *meter.Meter, stats *Stats, x Exchange, now time.Time) (step StepResult, err error) {
	spend.ChargeOthers(&w.Endpoint, x.Fetched.Others, len(x.Fetched.Items) > 0)
	if step.Entry = spend.Record(&w.Endpoint, x.Attempt, now); x.Attempt.Result == meter.Answered && !x.Attempt.Unsent {
		stats.LastAt, stats.LastStatus = now, x.Attempt.Status
	}
	e := &f.Expansion
	e.note(x.Fetched, now)
	listed, err := e.Listed.Next(roundItems)
	if err != nil {
		return step, err
	}
	records, err := listed.Unpack()
	results := slices.Concat(e.Ahead, x.Fetched.Items)
	slices.SortFunc(results, func(a, b Expanded) int { return int(a.Number - b.Number) })
	done := 0
	for ; err == nil && done < len(results) && results[done].Number == listed.First+int64(done); done++ {
		if warning := results[done].Warning; warning != "" {
			step.Warnings = append(step.Warnings, warning)
		}
	}
	if e.Ahead = slices.Clip(results[done:]); err != nil || done == 0 {
		return step, err
	}
	e.Listed.Ack(listed.First + int64(done) - 1)
	for len(e.Selected) > 0 && e.Selected[0].Last <= e.Listed.Acked {
		e.Selected = e.Selected[1:]
	}
	return step, f.takeExpanded(w, stats, records[:done], results[:done])
}

func (e *Expansion) note(fetched *Fetched, now time.Time) {
	for _, number := range fetched.Missing {
		if e.Missing == nil {
			e.Missing = map[int64]time.Time{}
		}
		e.Missing[number] = times.Earliest(e.Missing[number], now)
	}
	for i, result := range fetched.Items {
		if delete(e.Missing, result.Number); i == 0 || len(result.Record) > e.Largest {
			e.Largest = len(result.Record)
		}
	}
}

// takeExpanded queues the events of fetched items, and tells the ledger which keys select turned out to keep.
func (f *Feed) takeExpanded(w *spec.Watch, stats *Stats, listed []inbox.Record, results []Expanded) error {
	keys := make([]uint64, len(listed))
	for i, record := range listed {
		keys[i] = xxhash.Sum64(record.Key)
	}
	set, err := f.keys().Load(keys)
	if err != nil {
		return err
	}
	var events []inbox.Record
	for i, record := range listed {
		fetched, err := inbox.UnpackRecords(results[i].Record)
		if err != nil {
			return err
		}
		e, known := set.Entries[keys[i]]
		named := e.Name != ""
		stats.Dropped += count(len(fetched) == 0)
		if len(fetched) > 0 {
			record.Item, record.Updated = fetched[0].Item, record.Updated && !e.Dropped
			if events = append(events, record); e.Dropped && w.Store {
				e.Name = string(record.Key)
			}
			e.Selected, e.Dropped = true, false
		} else if !record.Updated { // no version of it has been sent
			e.Selected, e.Dropped, e.Name = false, true, ""
		}
		if known {
			set.Entries[keys[i]], f.Cursor.Named = e, f.Cursor.Named+count(e.Name != "")-count(named)
		}
	}
	return errors.Join(f.keys().Save(keys, set), f.Inbox.Add(f.Epoch, events))
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// Commit moves the watermark, unless items of the last complete walk still wait to be fetched.
// Call it when that walk's events are delivered or in the inbox.
func (f *Feed) Commit() {
	if f.Expansion.Waiting() == 0 {
		f.Cursor.Commit()
	}
}
