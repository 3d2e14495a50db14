// Package outcome says how a run ends, and which ending wins when there are several.
package outcome

import (
	"cmp"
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

// Cancelled returns the ending of a run that was cancelled.
func Cancelled() *Ending { return End(spec.Cancelled, spec.ReasonRequested, "cancelled") }

// Choose returns the ending that wins when a run that has the current one, or none, meets the next.
//
// The first ending stands, because a wait or a group is over as soon as it has one. But a watch goes on to deliver
// its pending events, and an ending that cuts that delivery short replaces the first one:
//   - a cancel or a hand-off, which both have ReasonRequested, replaces any;
//   - giving up on delivery replaces any but those and the deadline; and
//   - the deadline replaces only success.
func Choose(kind spec.Kind, current, next *Ending) *Ending {
	if current == nil || next == nil || kind != spec.KindWatch {
		return cmp.Or(current, next)
	}
	switch {
	case next.Reason == spec.ReasonRequested,
		next.Reason == spec.ReasonUndeliverable && !current.IsUrgent(),
		next.Reason == spec.ReasonDeadline && current.Outcome == spec.Satisfied:
		return next
	}
	return current
}

// IsUrgent reports whether the run was told to stop, by a person or its deadline, and so must not wait long for its consumer.
func (e *Ending) IsUrgent() bool {
	return e.Reason == spec.ReasonRequested || e.Reason == spec.ReasonDeadline
}
