package feed

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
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

	doubtfulWarning = "keys are missing, but no deletion is sent after a walk that met a 204 or a null list, or ran into 100 empty pages; " +
		"if this API gives null for an empty page, add // [] to items"
)

// vanishing is what a watch knows of the keys that its walks have missed.
type vanishing struct {
	// Named counts the keys that have a Name, which are the ones that can be sent as deleted. The others came from a
	// checkpoint, are an item's alias, or were never kept by select. They are forgotten when their window has passed.
	Named int `json:"named,omitempty"`
	// Believed is what Named was after the last walk that missed no more keys than the spec allows.
	// A share is taken of it, so that keys which have come since make a loss look no smaller.
	Believed int      `json:"believed,omitempty"`
	Withheld Withheld `json:"withheld,omitzero"`
}

// Withheld says that too many keys have vanished for their deletions to be believed. It is zero if none have.
type Withheld struct {
	Since time.Time `json:"since"`
	Cause string    `json:"cause"`
}

func wantsDeletions(w *spec.Watch) bool { return slices.Contains(w.Changes, spec.ChangeDeleted) }

// noteSeen records the items' keys as text, and when they were pushed.
func (d *deduper) noteSeen(decisions []decision) {
	for i, it := range decisions {
		e, known := d.Entries[it.key]
		if !known {
			continue
		}
		if e.Name == "" && e.Selected && !it.dropped {
			e.Name, decisions[i].named = string(it.record.Key), true
		}
		if d.page == ledger.Pushed {
			e.PushedAt, e.Misses = d.now.UnixMilli(), 0
		}
		d.Entries[it.key] = e
	}
}

// countMisses notes that a complete walk has missed the keys that are gone. It returns how many of them are
// due for deletion, and how many must be missed again.
func (f *Feed) countMisses(walk *Walk) (due, awaited int, err error) {
	err = f.keys().EditGone(math.MaxInt64, func(e *ledger.Entry) bool {
		switch {
		case e.Name == "":
			return true
		case walk.Doubtful:
			e.Misses = 0
		case e.PushedAt < walk.StartedAt.UnixMilli():
			e.Misses = min(e.Misses+1, missesToDelete)
		}
		if e.Misses == missesToDelete {
			due++
		} else {
			awaited++
		}
		return true
	})
	return due, awaited, err
}

// findDeletions follows the sweep of a walk over the whole list. It queues an event for each key that is deleted, and returns their count.
func (f *Feed) findDeletions(w *spec.Watch, step *StepResult, now time.Time) (events int, err error) {
	c := &f.Cursor
	due, awaited, err := f.countMisses(step.Completed)
	if err != nil {
		return 0, err
	}
	doubtful := step.Completed.Doubtful
	if doubtful && awaited > 0 {
		step.Warnings = append(step.Warnings, doubtfulWarning)
	}
	step.AwaitsWalk = !doubtful && awaited > 0
	// The next walk must read every item, so that no deletion rests on a 304 or a digest. So it must after a walk
	// that was restarted: a key that only the abandoned part listed has passed for listed, and no digest would show otherwise.
	if step.AwaitsWalk || due > 0 || c.ReadToEnd {
		c.Cached = nil
	}

	vanished, of := max(due, awaited), cmp.Or(c.Believed, c.Named)
	if vanished <= alwaysBelieved || w.Deletions.AtMost == 1 || float64(vanished) <= w.Deletions.AtMost*float64(of) {
		c.Named -= due
		c.Believed, c.Withheld = c.Named, Withheld{}
		return due, f.deleteDue(due, now)
	}
	if due > 0 {
		c.Withheld = Withheld{Since: times.Earliest(c.Withheld.Since, now), Cause: fmt.Sprintf(
			"%d of %d keys have vanished at once, which is over deletions.at_most of %v; if they are really deleted, raise it, up to 1", vanished, of, w.Deletions.AtMost)}
	}
	return 0, nil
}

func (f *Feed) deleteDue(due int, now time.Time) error {
	if due == 0 {
		return nil
	}
	var records []inbox.Record
	var failed error
	err := f.keys().EditGone(math.MaxInt64, func(e *ledger.Entry) bool {
		if e.Misses < missesToDelete {
			return true
		}
		if records = append(records, inbox.Deletion(e.Name, now)); len(records) == deletionsPerBatch {
			failed, records = errors.Join(failed, f.Inbox.Add(f.Epoch, records)), nil
		}
		return false
	})
	return errors.Join(err, failed, f.Inbox.Add(f.Epoch, records))
}
