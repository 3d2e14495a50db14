package feed

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/spec"
)

// This file says when a key is deleted. An API can answer with a part of its list and no error, so there are two guards:
// two complete walks in a row must miss the key, and not too many keys may vanish at once.
const (
	missesToDelete = 2
	// This many keys may vanish at once, whatever their share of a short list.
	alwaysBelieved = 10
	// deletionsPerBatch bounds the memory that many deletions take before they are compressed.
	deletionsPerBatch = 5000

	doubtfulWarning = "keys are missing, but no deletion is sent after a walk that ended with a 204 or a null list, or ran into 100 empty pages; " +
		"if this API always ends its list with null, add // [] to items"
)

// vanishing is what a watch knows of the keys that its walks have missed.
type vanishing struct {
	Withheld Withheld `json:"withheld,omitzero"`
}

// Withheld says that too many keys have vanished for their deletions to be believed. It is zero if none have.
type Withheld struct {
	Since time.Time `json:"since"`
	Cause string    `json:"cause"`
}

func wantsDeletions(w *spec.Watch) bool { return slices.Contains(w.Changes, spec.ChangeDeleted) }

// awaitsDeletion reports whether a key that is gone is removed by the rules here. The others, which came from a
// checkpoint with no name or are an item's alias, are forgotten when their window has passed.
func awaitsDeletion(e *ledger.Entry) bool { return e.Name != "" || !e.Selected }

// noteSeen records the items' keys as text, and when they were pushed.
func (d *deduper) noteSeen(items []item) {
	for _, it := range items {
		e, known := d.Entries[it.key]
		if !known {
			continue
		}
		if !it.dropped && e.Name != string(it.record.Key) {
			e.Name = string(it.record.Key)
		}
		if d.page == ledger.Pushed {
			e.PushedAt, e.Misses = d.now.UnixMilli(), 0
		}
		d.Entries[it.key] = e
	}
}

// misses counts keys after a complete walk.
type misses struct {
	keys    int // all that could be deleted
	missing int // those that the walk did not list
	due     int // those that have been missed often enough
	events  int // those of them that select had kept
}

func (m misses) tooMany(w *spec.Watch, vanished int) bool {
	return vanished > alwaysBelieved && float64(vanished) > w.Deletions.AtMost*float64(m.keys)
}

func (f *Feed) countMisses(walk *Walk) (count misses, err error) {
	count.keys = f.keys().Len()
	err = f.keys().EditGone(math.MaxInt64, func(e *ledger.Entry) bool {
		switch {
		case !awaitsDeletion(e):
			count.keys--
			return true
		case walk.Doubtful:
			e.Misses = 0
		case e.PushedAt < walk.StartedAt.UnixMilli():
			e.Misses = min(e.Misses+1, missesToDelete)
		}
		if count.missing++; e.Misses == missesToDelete {
			if count.due++; e.Selected {
				count.events++
			}
		}
		return true
	})
	return count, err
}

// findDeletions follows the sweep of a walk over the whole list. It queues an event for each key that is deleted, and returns their count.
func (f *Feed) findDeletions(w *spec.Watch, step *StepResult, now time.Time) (events int, err error) {
	c := &f.Cursor
	count, err := f.countMisses(step.Completed)
	if err != nil {
		return 0, err
	}
	if c.ReadToEnd { // a key that only an abandoned walk listed has passed for listed, and no page's digest would ever show otherwise
		c.Cached = nil
	}
	if !count.tooMany(w, count.missing) {
		c.Withheld = Withheld{}
	}
	switch {
	case count.missing == 0:
		return 0, nil
	case step.Completed.Doubtful:
		step.Warnings = append(step.Warnings, doubtfulWarning)
		return 0, nil
	}
	c.Cached = nil // the next walk reads every item, so that no deletion rests on a 304 or a digest
	step.Unconfirmed = count.missing > count.due
	if count.events > 0 && count.tooMany(w, count.due) {
		if c.Withheld.Since.IsZero() {
			c.Withheld.Since = now
		}
		c.Withheld.Cause = fmt.Sprintf("%d of %d keys have vanished at once, which is over deletions.at_most of %v; if they are really deleted, raise it, up to 1",
			count.due, count.keys, w.Deletions.AtMost)
		return 0, nil
	}
	if count.due > 0 {
		c.Withheld, err = Withheld{}, f.deleteDue(now)
	}
	return count.events, err
}

func (f *Feed) deleteDue(now time.Time) error {
	var records []inbox.Record
	var failed error
	err := f.keys().EditGone(math.MaxInt64, func(e *ledger.Entry) bool {
		if e.Misses < missesToDelete {
			return true
		}
		if e.Selected {
			records = append(records, inbox.Deletion(e.Name, now))
		}
		if len(records) == deletionsPerBatch {
			failed, records = errors.Join(failed, f.Inbox.Add(f.Epoch, records)), nil
		}
		return false
	})
	return errors.Join(err, failed, f.Inbox.Add(f.Epoch, records))
}
