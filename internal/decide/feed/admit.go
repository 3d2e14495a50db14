package feed

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/spec"
)

// decision is what admission made of one item.
type decision struct {
	*item
	verdict   verdict
	send      bool // the item's record is to become an event
	unordered bool // it was pushed, and may be older than the version that it replaced

	before     ledger.Entry // the key's entry just before this item changed it
	known      bool         // there was such an entry
	named      bool         // its key has just got its Name
	readInWalk bool         // the walk under way had read the key before it came to this page
}

// admit is the only path from items, polled or pushed, to events. It loads their keys from the ledger, decides
// which are duplicates (duplicate.go) and which of the rest are to be sent (filter.go), and saves the keys.
func admit(l ledger.Ledger, items []item, d deduper, wanted filter) (decisions []decision, err error) {
	keys := make([]uint64, 0, len(items))
	for _, it := range items {
		if keys = append(keys, it.key); it.alias != 0 {
			keys = append(keys, it.alias)
		}
		if it.former != nil {
			keys = append(keys, it.former.key)
		}
	}
	if d.Set, err = l.Load(keys); err != nil {
		return nil, err
	}
	if decisions = d.decide(items); d.spec.Store {
		d.noteSeen(decisions)
	}
	for i := range decisions {
		wanted.apply(&decisions[i], d.now)
	}
	return decisions, l.Save(keys, d.Set)
}

// admitted sums up the decisions on a page or a push.
type admitted struct {
	records    []inbox.Record // of the items to send, in the order that they came
	items      int            // a page carries only the items that its digest does not show to be the same
	duplicates int
	dropped    int // by select
	named      int
	fresh      int // items that no page had listed at that version

	shifted      int  // items that an earlier page of this walk had listed, before new rows pushed them down
	foundSkipped bool // a fresh item is one that the walk before should have read
	warnings     []string
}

func sumUp(decisions []decision) admitted {
	sum := admitted{items: len(decisions), records: make([]inbox.Record, 0, len(decisions))}
	for _, d := range decisions {
		if d.send {
			sum.records = append(sum.records, d.record)
		}
		if d.verdict == unselected {
			sum.dropped++
		}
		if d.named {
			sum.named++
		}
		if d.verdict.isFresh() {
			sum.fresh++
		}
		if d.verdict.isDuplicate() {
			sum.duplicates++
		}
	}
	return sum
}

// admitPage admits a page's items, and puts their events in the inbox.
func (f *Feed) admitPage(w *spec.Watch, x Exchange, now time.Time) (admitted, error) {
	items, err := x.Page.unpack()
	if err != nil || len(items) == 0 {
		return admitted{}, err
	}
	if err := f.expire(w); err != nil {
		return admitted{}, err
	}
	c, page := &f.Cursor, x.Request.Index
	remembersAll := f.keys().Len() < maxKeys(w) && !c.Walk.Forgot // a forgotten key would look like a skipped row
	allUnread := w.Updated == "" && w.Order == "" && x.Request.Resumed && len(x.Request.Digest) == 0 && !c.ReadToEnd
	decisions, err := admit(f.keys(), items, deduper{spec: w, now: now, page: page, allUnread: allUnread}, c.filter(w, now))
	if err != nil {
		return admitted{}, err
	}
	sum := sumUp(decisions)
	c.Named += sum.named
	for _, d := range decisions {
		if sum.warnings == nil {
			sum.warnings = c.repeatedKeyWarnings(w, d, page)
		}
		if d.verdict.isFresh() {
			sum.foundSkipped = sum.foundSkipped || remembersAll && c.wasSkipped(w, d.updated)
		} else if c.Walk.ByPosition && d.known && d.before.Page < page && d.before.Listed(c.Walk.unchanged) {
			sum.shifted++
		}
	}
	queue, epoch := f.queue(w)
	switch {
	case w.Order == spec.OrderNewestFirst:
		c.buffer(w, queue, &c.Walk, page, decisions)
		if w.Store && f.Expansion.BufferIsFull(w) { // in history the workflow sees to this
			f.Expansion.Flush()
		}
		return sum, nil
	case len(sum.records) == len(items) && x.Page.Records != nil:
		return sum, queue.AddPage(epoch, sum.records, x.Page.Records)
	}
	return sum, queue.Add(epoch, sum.records)
}
