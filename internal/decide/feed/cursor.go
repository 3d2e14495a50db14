package feed

import (
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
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
	Events      int  `json:"events,omitempty"` // how many there have been since the last complete walk
}

// Walk sums up the pages that have been read so far, on the walk from a feed's first page to its last.
type Walk struct {
	StartedAt time.Time           `json:"started_at,omitzero"`
	Next      paging.Position     `json:"next,omitzero"`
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
}

// Walking reports whether a walk has read a page and has more to read.
func (c *Cursor) Walking() bool { return c.Walk.Loops.Pages > 0 }

// Task returns the request to make now.
func (c *Cursor) Task(w *spec.Watch, now time.Time) Task {
	request := Task{Position: c.Walk.Next, At: now, Index: c.Walk.Loops.Pages, Resumed: c.Resume != "", RestartUsed: c.RestartUsed}
	if !c.Walking() {
		request.Position = c.start(w, now)
	}
	c.prepare(&request, w.Poll.Refresh.Std())
	return request
}

func (c *Cursor) start(w *spec.Watch, now time.Time) paging.Position {
	if c.Resume != "" && w.Page.Param == "" {
		return paging.Position{URL: c.Resume}
	}
	url := w.URL
	if since := c.since(w); w.Since.Param != "" && !since.IsZero() {
		zone, _ := timetext.Zone(w.Since.Zone) // the spec is valid
		value := timetext.Format(times.Latest(since, farthestBack(w, now.Add(-c.ClockLag.Truncate(time.Second)))).In(zone), w.Since.Format)
		if w.Since.Template != "" {
			value = strings.ReplaceAll(w.Since.Template, "{since}", value)
		}
		url = weburl.SetParam(url, w.Since.Param, value)
	}
	if c.Resume != "" {
		url = weburl.SetParam(url, w.Page.Param, c.Resume)
	}
	return paging.First(w.Page, url)
}

func farthestBack(w *spec.Watch, now time.Time) time.Time {
	if w.Since.MaxAge == 0 {
		return time.Time{}
	}
	return now.Add(-w.Since.MaxAge.Std())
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
