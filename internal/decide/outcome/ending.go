// Package outcome says how a run ends, and which ending wins when there are several.
package outcome

import (
	"fmt"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Ending is a decision that a run is over.
type Ending struct {
	Outcome spec.Outcome `json:"outcome"`
	Reason  spec.Reason  `json:"reason"`
	Cause   string       `json:"cause,omitempty"` // a clause for the receipt's message
}

// End returns an Ending with a formatted cause.
func End(outcome spec.Outcome, reason spec.Reason, format string, args ...any) *Ending {
	return &Ending{Outcome: outcome, Reason: reason, Cause: fmt.Sprintf(format, args...)}
}
