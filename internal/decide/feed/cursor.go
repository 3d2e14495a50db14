package feed

import (
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Outlines are kept for the first pages of a walk, up to about this many bytes.
const maxOutlineBytes = 32 << 10

// Cursor is a watch's place in its feed: everything but the ledger and the inbox. It is stored in
// checkpoints, so its JSON names are fixed. Methods take a Watch whose defaults are filled, and
// replace what they change rather than write into it, so a copy is independent.
type Cursor struct {
	Watermark time.Time `json:"watermark,omitzero"`
	Reached   time.Time `json:"reached,omitzero"` // becomes the watermark once the walk's events are handed on
	Lagging   time.Time `json:"lagging,omitzero"` // is reached by the next walk, after one whose rows could shift
	Resume    string    `json:"resume,omitempty"`

	Behind time.Duration `json:"behind,omitempty"` // how far the server's clock was behind ours when the last walk began

	// After a walk by position, which may have skipped a row, the next walk reads the same stretch again.
	Unconfirmed   bool      `json:"unconfirmed,omitempty"`
	ConfirmedAt   time.Time `json:"confirmed_at,omitzero"`    // when the last walk began that was read again
	LaggingResume string    `json:"lagging_resume,omitempty"` // is to Resume what Lagging is to Reached
	Rereads       int       `json:"rereads,omitempty"`        // walks in a row that found skipped rows
	Reread        int       `json:"reread,omitempty"`         // known rows that the next walk must pass before it may stop early

	// CutShort says that a poll has ended at a dead end or a brake, so a watch that starts from now has stopped learning.
	CutShort bool `json:"cut_short,omitempty"`

	BeganAt     time.Time `json:"began_at,omitzero"`     // when the first run began
	CompletedAt time.Time `json:"completed_at,omitzero"` // when the last complete walk began
	Outlines    []Outline `json:"outlines,omitempty"`    // by page
	Walk        Walk      `json:"walk,omitzero"`

	// These hold from one complete walk to the next, through restarts.
	Thorough    bool `json:"thorough,omitempty"` // pages that look known may hide some that are not
	Restarted   bool `json:"restarted,omitempty"`
	Interrupted bool `json:"interrupted,omitempty"`
	Events      int  `json:"events,omitempty"`
	// Ahead, while a restarted walk has not come back to what it had read, is 1 plus the batches it has held since.
	Ahead int `json:"ahead,omitempty"`
}

// Walk is a walk that has read a page and has more to read.
type Walk struct {
	StartedAt time.Time           `json:"started_at,omitzero"`
	Next      paging.Position     `json:"next,omitzero"`
	Loops     paging.LoopDetector `json:"trail,omitzero"`
	Changed   []uint64            `json:"changed,omitempty"` // the buckets that were marked, for each page that has an outline
	Items     int                 `json:"items,omitempty"`
	Oldest    int64               `json:"oldest,omitempty"`
	Newest    int64               `json:"newest,omitempty"`
	Resume    string              `json:"resume,omitempty"`
	Forgot    bool                `json:"forgot,omitempty"` // the ledger's cap pushed out a key that is listed

	ByPosition   bool `json:"by_position,omitempty"` // its first page led on by a count of rows or pages
	Known        int  `json:"known,omitempty"`       // rows that were known before the walk, each counted once
	FoundSkipped bool `json:"found_skipped,omitempty"`
	Reread       int  `json:"reread,omitempty"` // becomes the cursor's
}

// unchanged reports whether the walk found a page the same as before, as far as that key's bucket goes.
func (walk *Walk) unchanged(page int, key uint64) bool {
	return page < len(walk.Changed) && !isChanged(walk.Changed[page], key)
}

// Task is the next GET of a watch.
type Task struct {
	paging.Position
	Validators weburl.Validators `json:"validators,omitzero"`
	Digest     Digest            `json:"digest,omitempty"`
	At         time.Time         `json:"at"`
	Index      int               `json:"index,omitempty"` // of the page in its walk
	Resumed    bool              `json:"resumed,omitempty"`
	Restarted  bool              `json:"restarted,omitempty"`
}

// Walking reports whether a walk is under way.
func (c *Cursor) Walking() bool { return c.Walk.Loops.Pages > 0 }

// Task returns the GET to make now.
func (c *Cursor) Task(w *spec.Watch, now time.Time) Task {
	request := Task{Position: c.Walk.Next, At: now, Index: c.Walk.Loops.Pages, Resumed: c.Resume != "", Restarted: c.Restarted}
	if !c.Walking() {
		request.Position = c.start(w, now)
	}
	if request.Index < len(c.Outlines) {
		outline := c.Outlines[request.Index]
		request.Digest = outline.Digest
		if now.Sub(outline.ReadAt) < w.Poll.Refresh.Std() {
			request.Validators = outline.Validators
		}
	}
	return request
}

func (c *Cursor) start(w *spec.Watch, now time.Time) paging.Position {
	if c.Resume != "" && w.Page.Param == "" {
		return paging.Position{URL: c.Resume}
	}
	url := w.URL
	if since := c.since(w); w.Since.Param != "" && !since.IsZero() {
		zone, _ := timetext.Zone(w.Since.Zone) // the spec is valid
		value := timetext.Format(times.Latest(since, farthestBack(w, now.Add(-c.Behind.Truncate(time.Second)))).In(zone), w.Since.Format)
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

// since returns the watermark, or the start time, less the overlap; or zero if there is neither.
func (c *Cursor) since(w *spec.Watch) time.Time {
	from := times.Latest(c.Watermark, startTime(w))
	if from.IsZero() {
		return from
	}
	return from.Add(-w.Since.Overlap.Std())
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

// keep stores a page's outline if it and those before it fit, and reports whether it did.
func (c *Cursor) keep(index int, outline Outline) bool {
	if index > len(c.Outlines) {
		return false
	}
	outlines := slices.Clone(c.Outlines)
	if index == len(outlines) {
		outlines = append(outlines, outline)
	}
	outlines[index] = outline
	size := 0
	for i, kept := range outlines {
		if size += kept.size(); size > maxOutlineBytes && i > 0 {
			outlines = outlines[:i]
			break
		}
	}
	c.Outlines = outlines
	return index < len(outlines)
}

func (o Outline) size() int {
	const fixed = 48
	size := fixed + len(o.Digest) + len(o.Resume) + len(o.Validators.ETag) + len(o.Validators.LastModified)
	if o.Next != nil {
		size += len(o.Next.URL)
	}
	return size
}

// rewind gives up the walk under way. The next one reads every page afresh.
func (c *Cursor) rewind() {
	c.Thorough = c.Thorough || c.Walking()
	c.Walk, c.Outlines, c.Ahead = Walk{}, nil, 0
}
