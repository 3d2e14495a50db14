package paging

import (
	"math/bits"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	recentPositions = 32
	maxFruitless    = 100
)

// BrakeWarning explains a poll that LoopDetector.Brake has ended.
const BrakeWarning = "100 pages in a row were empty or the same, so the poll ended before the list did, and the next goes on from there; " +
	"if the list has no end, set page.more"

// LoopDetector notices a walk that goes round, in constant space however long the walk is.
type LoopDetector struct {
	Pages   int      `json:"pages,omitempty"`
	Recent  []uint64 `json:"recent,omitempty"`
	Anchor  uint64   `json:"anchor,omitempty"`  // moves at each power of two, which catches a longer loop (Brent's method)
	Content uint64   `json:"content,omitempty"` // of the page before
	// Fruitless counts the pages in a row that were empty, or the same as the one before.
	Fruitless int `json:"fruitless,omitempty"`
	// Release1 is set while replaying that release, which had no brake and took two empty pages for a repeat.
	Release1 bool `json:"-"`
}

// Visit records a page with a hash of its content, which is 0 if it is empty, and returns an ending if the walk is stuck.
func (t *LoopDetector) Visit(style spec.PageStyle, at Position, content uint64, next *Position) *outcome.Ending {
	same := t.Pages > 0 && content == t.Content
	repeated := style.ByPosition() && same && (content != 0 || t.Release1)
	if t.Fruitless++; content != 0 && !same {
		t.Fruitless = 0
	}
	here := at.ID()
	t.Pages, t.Content = t.Pages+1, content
	t.Recent = append(slices.Clone(t.Recent[max(len(t.Recent)-recentPositions+1, 0):]), here)
	if bits.OnesCount(uint(t.Pages)) == 1 {
		t.Anchor = here
	}
	if next == nil {
		return nil
	}
	if repeated {
		return outcome.End(spec.ObservationError, spec.ReasonPaginationStuck, "page %d repeats the one before, so the server may be ignoring page.param", t.Pages)
	}
	if there := next.ID(); there == t.Anchor || slices.Contains(t.Recent, there) {
		return outcome.End(spec.ObservationError, spec.ReasonPaginationStuck, "page %d leads back to a page that was already read", t.Pages)
	}
	return nil
}

// Brake reports whether the poll should end here though the walk is not complete, and if so starts the count again.
// Without it, a server that gives a fresh cursor with each empty page would be asked for ever, with no pause.
func (t *LoopDetector) Brake() bool {
	if t.Fruitless < maxFruitless || t.Release1 {
		return false
	}
	t.Fruitless = 0
	return true
}

// Refuses reports whether a status is how a server refuses a position that has expired.
func Refuses(status int) bool { return status == 400 || status == 404 || status == 410 }
