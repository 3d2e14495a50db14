package activities

import (
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
)

// pauseByRedirect names the pause of a chain's nth redirect. The meter stores the name, and
// waitedRedirect reads it back, so another wording would make runs under way pause twice.
func pauseByRedirect(n int) string { return fmt.Sprintf("Retry-After on redirect %d", n) }

// waitedRedirect returns which redirect's pause the run has slept through since its last request, or 0.
// The chain begins again, since its cookies and signed URLs are not stored, and meets that redirect anew.
func waitedRedirect(spend *meter.Meter) int {
	if !spend.LastAt.Before(spend.PacedUntil) {
		return 0
	}
	for n := 1; n <= fetch.MaxRedirects; n++ {
		if spend.PacedBy == pauseByRedirect(n) {
			return n
		}
	}
	return 0
}
