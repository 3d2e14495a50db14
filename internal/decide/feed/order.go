package feed

import (
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ordering serves a feed that lists its newest items first. A walk of such a feed may stop once it is among
// known items, and its events are buffered until it ends, so that they can go out oldest first.
type ordering struct {
	// ReadToEnd says that the walk goes over rows that an unfinished walk may have read, so known rows can hide unknown ones.
	ReadToEnd bool `json:"thorough,omitempty"`
	// InsertAt is 0 unless the walk has restarted, and has not yet come back to the rows that it had read. What it finds
	// until then is newer than what it had buffered, and InsertAt is the place in the buffer, counted from 1, where that goes.
	InsertAt int `json:"ahead,omitempty"`
}

// mayStop reports whether the pages after this one can have nothing new. The walk must already include the page.
func (o *ordering) mayStop(w *spec.Watch, m *watermark, walk *Walk, page Summary, sum admitted, firstNotModified bool) bool {
	onlyShifted := page.Count > 0 && sum.shifted == page.Count // such a page says nothing of the rows below it
	if w.Order != spec.OrderNewestFirst || w.Since.Window != 0 || o.ReadToEnd || m.CompletedAt.IsZero() || sum.fresh > 0 || onlyShifted || walk.Known < m.RowsToReread {
		return false
	}
	pastOverlap := page.Oldest == 0 || fromMilli(page.Oldest).Before(m.since(w))
	return firstNotModified && m.RowsToReread == 0 || page.Count > 0 && pastOverlap
}

// buffer puts a page's events in the inbox's buffer, which has the newest batch first and is flushed from its end.
func (o *ordering) buffer(w *spec.Watch, in *inbox.Inbox, walk *Walk, page int, decisions []decision) {
	var rest, newer, edits []inbox.Record
	catchingUp := o.InsertAt > 0
	for _, d := range decisions {
		switch catchingUp = catchingUp && !d.readInWalk; {
		case !d.send:
		case o.editedInWalk(w, walk, page, d):
			edits = append(edits, d.record)
		case catchingUp:
			newer = append(newer, d.record)
		default:
			rest = append(rest, d.record)
		}
	}
	slices.Reverse(rest)
	slices.Reverse(newer)
	in.Buffer(len(in.Buffered), rest)
	in.Buffer(o.InsertAt-1, newer)
	in.Buffer(0, edits)
	if !catchingUp {
		o.InsertAt = 0
	} else if len(newer) > 0 {
		o.InsertAt++
	}
}

// editedInWalk reports whether an item is a row that the walk has already read and that has changed since, rather
// than an older part of its key's history. It must go out last, or the consumer would be left with the older version.
func (o *ordering) editedInWalk(w *spec.Watch, walk *Walk, page int, d decision) bool {
	if o.ReadToEnd && d.before.Marked {
		return true // it may have been read before the walk restarted
	}
	return d.before.MarkedBefore(page) && d.updated >= walk.Oldest && (d.updated != 0 || w.Page.Resume == "")
}
