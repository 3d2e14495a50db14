package feed

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Cursor is a watch's place in its feed: everything but the ledger and the inbox. It is stored in checkpoints, so
// its JSON names, and those of its parts, are fixed. Methods take a Watch whose defaults are filled in. They replace
// a slice rather than write into it, so a copy of a Cursor is independent of the original.
type Cursor struct {
	watermark
	pageCache
	ordering
	firstPoll
	vanishing
	Walk Walk `json:"walk,omitzero"`

	// RestartUsed says that the walk has started again because the server refused a position. It may do so only once.
	RestartUsed bool `json:"restarted,omitempty"`
	Events      int  `json:"events,omitempty"` // how many there have been since the last complete poll
}

// Walk sums up the pages that have been read so far, on the walk from a feed's first page to its last.
type Walk struct {
	StartedAt time.Time           `json:"started_at,omitzero"`
	Next      paging.Position     `json:"next,omitzero"`
	Window    Window              `json:"window,omitzero"`
	Loops     paging.LoopDetector `json:"trail,omitzero"`
	Changed   []uint64            `json:"changed,omitempty"` // has Page.Changed for each page that is cached
	Items     int                 `json:"items,omitempty"`
	Oldest    int64               `json:"oldest,omitempty"`
	Newest    int64               `json:"newest,omitempty"`
	Resume    string              `json:"resume,omitempty"`
	Forgot    bool                `json:"forgot,omitempty"`  // the ledger was full, and dropped a key that is still listed
	Differs   bool                `json:"differs,omitempty"` // one of its pages is not as the page cache had it

	ByPosition   bool `json:"by_position,omitempty"`   // its first page led on by an offset or a page number
	Known        int  `json:"known,omitempty"`         // how many different rows it has read that were known before it
	FoundSkipped bool `json:"found_skipped,omitempty"` // it has found a row that the walk before skipped
	RowsToReread int  `json:"reread,omitempty"`        // becomes the watermark's when the walk is complete

	// Doubtful says that a page had no list, or that it was suspended on its way, so it may have read only a part of the feed.
	Doubtful bool `json:"doubtful,omitempty"`
}

// unchanged reports whether the walk found the part of a page that a key belongs to the same as before.
func (walk *Walk) unchanged(page int, key uint64) bool {
	return page < len(walk.Changed) && !isChanged(walk.Changed[page], key)
}

// Task says which page a watch asks for next, and what is already known of it.
type Task struct {
	paging.Position
	Validators  weburl.Validators `json:"validators,omitzero"`
	Digest      Digest            `json:"digest,omitempty"`
	At          time.Time         `json:"at"`
	Index       int               `json:"index,omitempty"`   // the page's place in its walk, from 0
	Resumed     bool              `json:"resumed,omitempty"` // the walk began at a value of page.resume
	RestartUsed bool              `json:"restarted,omitempty"`
	Window      Window            `json:"window,omitzero"` // is set for a walk's first page
}

// Walking reports whether a walk has read a page and has more to read.
func (c *Cursor) Walking() bool { return c.Walk.Loops.Pages > 0 }

// Task returns the request to make now.
func (c *Cursor) Task(w *spec.Watch, now time.Time) Task {
	request := Task{Position: c.Walk.Next, At: now, Index: c.Walk.Loops.Pages, Resumed: c.Resume != "", RestartUsed: c.RestartUsed}
	if !c.Walking() {
		request.Position, request.Window = c.start(w, now)
	}
	c.prepare(&request, w.Poll.Refresh.Std())
	return request
}

func (c *Cursor) start(w *spec.Watch, now time.Time) (paging.Position, Window) {
	since, until, window := c.nextRange(w, now)
	first := withRange(w, since, until)
	if c.Resume != "" {
		return paging.RouteOf(&w.Endpoint, w.Page, first).Resumed(c.Resume), window
	}
	return first.First(w.Page), window
}

func startTime(w *spec.Watch) time.Time {
	if w.Start == spec.StartBeginning || w.Start == spec.StartNow {
		return time.Time{}
	}
	zone, _ := timetext.Zone(w.Since.Zone) // the spec is valid
	start, _ := timetext.Parse(w.Start, zone)
	return start
}

// abandonWalk gives up the walk under way, if there is one. The next walk reads every page afresh.
func (c *Cursor) abandonWalk() {
	c.Walk, c.pageCache, c.ordering = Walk{}, pageCache{}, ordering{ReadToEnd: c.ReadToEnd || c.Walking()}
}
