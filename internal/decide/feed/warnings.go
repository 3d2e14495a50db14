package feed

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	orderWarning = "the list is not newest first by updated, so with order: newest_first a walk can stop before an edit; " +
		"ask the API to sort by that time, or leave order out"
	maxShownKeyBytes = 100
)

// sharedKeyWarning names the first key that different items have, unless they read as the versions of one item.
func sharedKeyWarning(w *spec.Watch, entries []entry, selected []any) string {
	inOrder := w.Updated != "" || w.Page.Resume != ""
	last := make(map[uint64]int, len(entries))
	for i, e := range entries {
		if e.Dropped {
			continue
		}
		if j, shared := last[e.Key]; shared && (!inOrder || e.Version == entries[j].Version) && !bytes.Equal(jq.Encode(selected[i]), jq.Encode(selected[j])) {
			return fmt.Sprintf("different items share the key %q, so they are taken for one item and some may not be sent; set key to something unique", shownKey(e))
		}
		last[e.Key] = i
	}
	return ""
}

// repeatedKeyWarning is for a key that an earlier page of the walk had, where no version can tell the two items apart.
func (f *Feed) repeatedKeyWarning(w *spec.Watch, e entry, page int) string {
	c := &f.Cursor
	shifts := w.Order != "" || c.Walk.ByPosition && !c.CompletedAt.IsZero() // each new row then repeats an old one
	if w.Version != "" || e.Dropped || c.Thorough || shifts || !f.ledger.MarkedBefore(e.Key, page) {
		return ""
	}
	return fmt.Sprintf("two pages list the key %q; if different items share it, only the first is sent, so set key to something unique", shownKey(e))
}

func shownKey(e entry) string { return text.Clip(string(e.record.Key), maxShownKeyBytes) }

// contradictsOrder reports whether an item is newer than one that is listed before it on its page.
func contradictsOrder(w *spec.Watch, entries []entry, now time.Time) bool {
	var previous int64
	for _, e := range entries {
		if outOfOrder(w, previous, e.Updated, now) {
			return true
		}
		previous = cmp.Or(e.Updated, previous)
	}
	return false
}

// contradictsOrder reports whether a page has an item that is newer than those of the pages before it.
func (walk *Walk) contradictsOrder(w *spec.Watch, outline Outline) bool {
	if walk.ByPosition { // a row that shifts is listed again on the next page
		return outOfOrder(w, walk.Newest, outline.Newest, walk.StartedAt)
	}
	return outOfOrder(w, walk.Oldest, outline.Newest, walk.StartedAt)
}

// outOfOrder compares the times of two items as they are listed. No walk stops within the overlap, so disorder there hides nothing.
func outOfOrder(w *spec.Watch, first, second int64, now time.Time) bool {
	return w.Order == spec.OrderNewestFirst && first != 0 && second > first && fromMilli(first).Before(now.Add(-w.Since.Overlap.Std()))
}
