package paging

import (
	"math/bits"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	recentPositions = 32
	maxNoProgress   = 100
)

// SuspendedWarning explains a poll that LoopDetector.ShouldSuspend has ended.
const SuspendedWarning = "100 pages in a row were empty or the same, so the poll ended before the list did, and the next goes on from there; " +
	"if the list has no end, set page.more"

// LoopDetector notices a walk that goes round in a circle. It takes constant space however long the walk is.
type LoopDetector struct {
	Pages   int      `json:"pages,omitempty"`
	Recent  []uint64 `json:"recent,omitempty"`  // the IDs of the latest positions
	Anchor  uint64   `json:"anchor,omitempty"`  // the ID at page 1, 2, 4, 8 and so on, which catches longer loops (Brent's method)
	Content uint64   `json:"content,omitempty"` // the hash of the previous page
	// NoProgress counts the pages in a row that were empty, or the same as the one before.
	NoProgress int `json:"fruitless,omitempty"`
	// Release1 is set while replaying that release, which never ended a poll for lack of progress, and ended at the first repeat, also of an empty page.
	Release1 bool `json:"-"`
}

// Record notes a page and the hash of its content, which is 0 if it is empty. It returns an ending if the walk is stuck.
// Under paging by position, that includes a page that has come again more than repeats times in a row.
func (t *LoopDetector) Record(style spec.PageStyle, repeats int, at Position, content uint64, next *Position) *outcome.Ending {
	same := t.Pages > 0 && content == t.Content
	if t.NoProgress++; content != 0 && !same {
		t.NoProgress = 0
	}
	repeated := style.ByPosition() && same && content != 0 && t.NoProgress > repeats
	if t.Release1 {
		repeated = style.ByPosition() && same && next != nil
	}
	here := at.ID()
	t.Pages, t.Content = t.Pages+1, content
	t.Recent = append(slices.Clone(t.Recent[max(len(t.Recent)-recentPositions+1, 0):]), here)
	if bits.OnesCount(uint(t.Pages)) == 1 {
		t.Anchor = here
	}
	if repeated {
		return outcome.End(spec.ObservationError, spec.ReasonPaginationStuck, "page %d repeats the one before, so the server may be ignoring page.param", t.Pages)
	}
	if next == nil {
		return nil
	}
	if there := next.ID(); there == t.Anchor || slices.Contains(t.Recent, there) {
		return outcome.End(spec.ObservationError, spec.ReasonPaginationStuck, "page %d leads back to a page that was already read", t.Pages)
	}
	return nil
}

// ShouldSuspend reports whether so many pages have brought nothing new that the poll should end here, and if so resets the count.
// Without it, a server that gives a fresh cursor with each empty page would be asked for ever, with no pause.
func (t *LoopDetector) ShouldSuspend() bool {
	if t.NoProgress < maxNoProgress || t.Release1 {
		return false
	}
	t.NoProgress = 0
	return true
}

// Refuses reports whether a status is how a server refuses a position that has expired.
func Refuses(status int) bool { return status == 400 || status == 404 || status == 410 }
