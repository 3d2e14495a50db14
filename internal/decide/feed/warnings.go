package feed

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	orderWarning = "the list is not newest first by updated, so with order: newest_first a walk can stop before an edit; " +
		"ask the API to sort by that time, or leave order out"
	maxShownKeyBytes = 100
)

// sharedKeyWarning names the first key that different items of a page share, unless they seem to be versions of one item.
func sharedKeyWarning(w *spec.Watch, items []item, selected []any) string {
	inOrder := w.Updated != "" || w.Page.Resume != ""
	last := make(map[uint64]int, len(items))
	for i, it := range items {
		if it.dropped {
			continue
		}
		if j, shared := last[it.key]; shared && (!inOrder || it.version == items[j].version) && !bytes.Equal(jq.Encode(selected[i]), jq.Encode(selected[j])) {
			return fmt.Sprintf("different items share the key %q, so they are taken for one item and some may not be sent; set key to something unique", shownKey(it))
		}
		last[it.key] = i
	}
	return ""
}

// repeatedKeyWarnings warns of a key that an earlier page of the walk listed too, if no version can tell the two items apart.
func (c *Cursor) repeatedKeyWarnings(w *spec.Watch, d decision, page int) []string {
	shifts := w.Order != "" || c.Walk.ByPosition && !c.CompletedAt.IsZero() // each new row then pushes an old one onto the next page
	if w.Version != "" || d.dropped || c.ReadToEnd || shifts || !d.before.MarkedBefore(page) {
		return nil
	}
	return []string{fmt.Sprintf("two pages list the key %q; if different items share it, only the first is sent, so set key to something unique", shownKey(*d.item))}
}

func shownKey(it item) string { return text.Clip(string(it.record.Key), maxShownKeyBytes) }

// gapWarnings warns when since.max_age leaves out a stretch that no walk has covered.
func (c *Cursor) gapWarnings(w *spec.Watch, request Task) []string {
	covered := times.Latest(c.CompletedAt, startTime(w))
	if w.Since.Window != 0 {
		covered = times.Latest(c.Pending, startTime(w))
	}
	if request.Index == 0 && !covered.IsZero() && covered.Before(farthestBack(w, request.At)) {
		return []string{"since.max_age did not reach back to where the feed was last read, so items may have been missed"}
	}
	return nil
}

// contradictsOrder reports whether an item is newer than one that is listed before it on its page.
func contradictsOrder(w *spec.Watch, items []item, now time.Time) bool {
	var previous int64
	for _, it := range items {
		if outOfOrder(w, previous, it.updated, now) {
			return true
		}
		previous = cmp.Or(it.updated, previous)
	}
	return false
}

// contradictsOrder reports whether the newest item of a page is newer than those of the pages before it.
func (walk *Walk) contradictsOrder(w *spec.Watch, newest int64) bool {
	if walk.ByPosition { // a row that shifts is listed again on the next page
		return outOfOrder(w, walk.Newest, newest, walk.StartedAt)
	}
	return outOfOrder(w, walk.Oldest, newest, walk.StartedAt)
}

// outOfOrder compares the times of two items as they are listed. No walk stops within the overlap, so disorder there hides nothing.
func outOfOrder(w *spec.Watch, first, second int64, now time.Time) bool {
	return w.Order == spec.OrderNewestFirst && first != 0 && second > first && fromMilli(first).Before(lessOverlap(w, now))
}
