package paging

import (
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

const recentPositions = 32

// Trail notices a walk that goes round, in constant space however long the walk is.
type Trail struct {
	Pages   int      `json:"pages,omitempty"`
	Recent  []uint64 `json:"recent,omitempty"`
	Anchor  uint64   `json:"anchor,omitempty"`  // moves at each power of two, which catches a longer loop (Brent's method)
	Content uint64   `json:"content,omitempty"` // of the page before
}

// Pass records a page with a hash of its content, and returns an ending if the walk is stuck.
func (t *Trail) Pass(style spec.PageStyle, at Position, content uint64, next *Position) *meter.Ending {
	repeated := style.ByPosition() && t.Pages > 0 && content == t.Content
	here := xxhash.Sum64String(at.URL)
	t.Pages, t.Content = t.Pages+1, content
	t.Recent = append(slices.Clone(t.Recent[max(len(t.Recent)-recentPositions+1, 0):]), here)
	if bits.OnesCount(uint(t.Pages)) == 1 {
		t.Anchor = here
	}
	if next == nil {
		return nil
	}
	if repeated {
		return meter.End(spec.ObservationError, spec.ReasonPaginationStuck, "page %d repeats the one before, so the server may be ignoring page.param", t.Pages)
	}
	if there := xxhash.Sum64String(next.URL); there == t.Anchor || slices.Contains(t.Recent, there) {
		return meter.End(spec.ObservationError, spec.ReasonPaginationStuck, "page %d leads back to a page that was already read", t.Pages)
	}
	return nil
}

// Refuses reports whether a status is how a server refuses a position that has expired.
func Refuses(status int) bool { return status == 400 || status == 404 || status == 410 }
