package wait

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/packed"
	"github.com/pollkeeper/pollkeeper/spec"
)

// The joined list is bounded as one response is.
const maxJoinedBytes = 32 << 20

// Walk is a poll that has read some of a list's pages.
type Walk struct {
	Next      paging.Position     `json:"next,omitzero"`
	Pages     [][]byte            `json:"pages,omitempty"` // each a compressed JSON array
	Bytes     int                 `json:"bytes,omitempty"` // of them all, uncompressed
	Loops     paging.LoopDetector `json:"trail,omitzero"`
	Restarted bool                `json:"restarted,omitempty"`
	Braked    bool                `json:"braked,omitempty"` // a poll ended in the middle of it

	// Confirms is set when the walk before this one read a success, to the list that it read.
	Confirms *Joined `json:"confirms,omitempty"`
	Walks    int     `json:"walks,omitempty"` // that have read a success in this poll

	LeftOut int  `json:"left_out,omitempty"` // the compressed size of the pages, in a request that does not carry them
	Carry   bool `json:"carry,omitempty"`    // the next request must carry them
}

// Page is a response that moves a walk on, and so is no observation yet.
type Page struct {
	Restart bool            `json:"restart,omitempty"` // the server refused the position
	Next    paging.Position `json:"next,omitzero"`
	Items   []byte          `json:"page,omitempty"`
	Bytes   int             `json:"bytes,omitempty"`
	Content uint64          `json:"content,omitempty"` // a hash of the page; 0 if it is empty

	// One of these answers a request that left out the earlier pages, if this page is the last.
	Last  *LastPage `json:"last,omitempty"`  // Judge must read the list
	Carry bool      `json:"carry,omitempty"` // the page must be asked for again, with the others
}

// readPage returns a page for a page that has a successor. On the last page it returns neither result,
// and leaves the joined list, or the reason that there is none, as the reader's body.
func readPage(w *spec.Wait, request Task, r *response.Reader, rule response.Rule) (*Page, error) {
	walk := request.Walk
	if rule.Action == "" && len(walk.Pages) > 0 && paging.Refuses(r.Status) && !walk.Restarted {
		return &Page{Restart: true}, nil
	}
	if rule.Fault != nil || rule.Action != spec.ActionRead && (rule.Action != "" || !r.OK()) {
		return nil, nil
	}
	items, err := paging.Items(w.Items, r)
	var links paging.Links
	if err == nil {
		links, err = paging.Route{Page: w.Page, From: request.Position, Home: w.URL}.Follow(r, items)
	}
	switch {
	case errors.Is(err, paging.ErrOffOrigin), errors.Is(err, jq.ErrLimit):
		return nil, err
	case err != nil:
		r.Replace(nil, err)
	case links.DeadEnd: // a part of the list must not be judged as the whole
		r.Replace(nil, errors.New(paging.DeadEndWarning))
	case links.Next == nil && walk.LeftOut > 0:
		return lastPage(w, r, items), nil
	case links.Next == nil:
		r.Replace(walk.join(items))
	default:
		return walk.pack(items, *links.Next)
	}
	return nil, nil
}

// isOneOfSeveral reports whether a page comes after another, or may have one after it.
func isOneOfSeveral(w *spec.Wait, request Task, r *response.Reader) bool {
	if later := len(request.Walk.Pages) > 0; later || !r.OK() {
		return later
	}
	items, _ := paging.Items(w.Items, r) // a body with no list can still give a next page
	links, err := paging.Route{Page: w.Page, From: request.Position, Home: w.URL}.Follow(r, items)
	return err != nil || links.Next != nil || links.DeadEnd
}

func (walk Walk) pack(items []any, next paging.Position) (*Page, error) {
	encoded := jq.Encode(items)
	page := &Page{Next: next, Items: packed.Compress(encoded), Bytes: len(encoded)}
	if len(items) > 0 {
		page.Content = xxhash.Sum64(encoded)
	}
	if walk.compressed()+len(page.Items) > paging.MaxItemBytes || walk.Bytes+page.Bytes > maxJoinedBytes {
		return nil, fmt.Errorf("the pages' items are %w of %d KiB compressed or %d MiB in all; keep less of each in items, as in .list | map({status})",
			jq.ErrLimit, paging.MaxItemBytes>>10, maxJoinedBytes>>20)
	}
	return page, nil
}

// takePage moves the walk on. The poll stays open, so its next request is due at once, unless the walk is braked.
func (m *Machine) takePage(w *spec.Wait, spend *meter.Meter, page *Page, now time.Time) *outcome.Ending {
	walk := &m.Walk
	switch {
	case page.Restart:
		*walk = Walk{Restarted: true, Confirms: walk.Confirms, Walks: walk.Walks}
		return nil
	case page.Carry:
		walk.Carry = true
		return nil
	}
	stuck := walk.Loops.Visit(w.Page.Style, m.position(w), page.Content, &page.Next)
	walk.Next, walk.Carry = page.Next, false
	if page.Content != 0 || len(walk.Pages) == 0 {
		walk.Pages, walk.Bytes = append(slices.Clip(walk.Pages), page.Items), walk.Bytes+page.Bytes
	}
	if walk.Loops.Brake() {
		walk.Braked = true
		spend.CutPoll(&w.Endpoint, now)
	}
	return stuck
}

// position returns the page to ask for next.
func (m *Machine) position(w *spec.Wait) paging.Position {
	if len(m.Walk.Pages) > 0 {
		return m.Walk.Next
	}
	return paging.First(w.Page, w.URL)
}

// mustConfirm reports whether a reading is a success that rests on several pages, and that no walk just before it agrees with.
//
// A row that is deleted during a walk moves another onto a page that was already read. Two walks that read the
// same rows have skipped none. A list that never stands still is believed at the third walk, unless
// that has fewer rows than the one before, as a walk that has lost a row does.
func (walk Walk) mustConfirm(reading *Reading) bool {
	now, before := reading.Joined, walk.Confirms
	if reading.Class != spec.ClassSuccess || now == nil {
		return false
	}
	return before == nil || *now != *before && (walk.Walks < 2 || now.Count < before.Count)
}
