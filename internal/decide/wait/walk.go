package wait

import (
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Walk is a wait's progress through the pages of a list.
type Walk struct {
	Next      paging.Position     `json:"next,omitzero"`
	Pages     [][]byte            `json:"pages,omitempty"` // each a compressed JSON array
	Bytes     int                 `json:"bytes,omitempty"` // the size of all the pages, uncompressed
	Loops     paging.LoopDetector `json:"trail,omitzero"`
	Restarted bool                `json:"restarted,omitempty"`
	Suspended bool                `json:"braked,omitempty"` // a poll ended early, because its pages brought nothing new

	// Confirms is the list that the previous walk read, if that walk saw a success which this one must confirm.
	Confirms *Joined `json:"confirms,omitempty"`
	Walks    int     `json:"walks,omitempty"` // how many walks of this poll have seen a success

	LeftOut int  `json:"left_out,omitempty"` // the compressed size of the pages, in a request that does not carry them
	Carry   bool `json:"carry,omitempty"`    // the next request must carry the pages, however large
}

// takePage adds a page to the walk. The poll stays open and its next request is due at once, unless the walk is suspended.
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
	// No repeat is allowed, because the next page may be the last, and a list of copies would then be judged as the whole.
	stuck := walk.Loops.Record(w.Page.Style, 0, m.position(w), page.Content, &page.Next)
	walk.Next, walk.Carry = page.Next, false
	if page.Content != 0 || len(walk.Pages) == 0 {
		walk.Pages, walk.Bytes = append(slices.Clip(walk.Pages), page.Items), walk.Bytes+page.Bytes
	}
	if walk.Loops.ShouldSuspend() {
		walk.Suspended = true
		spend.SuspendWalk(&w.Endpoint, now)
	}
	return stuck
}

// position returns the page to ask for next.
func (m *Machine) position(w *spec.Wait) paging.Position {
	if len(m.Walk.Pages) > 0 {
		return m.Walk.Next
	}
	return paging.First(w.Page, w.Address())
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
