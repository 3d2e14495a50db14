package meter

import (
	"cmp"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Detour is where a meter stood before requests that a page or a push has called for, as those of expand are.
// They are charged as any other, but are due at once and begin no poll.
type Detour struct {
	InPoll bool      `json:"in_poll,omitempty"`
	Due    time.Time `json:"due,omitzero"`
}

// BeginDetour does nothing if one has begun.
func (m *Meter) BeginDetour() {
	if m.Detour == nil {
		m.Detour, m.InPoll, m.Due = &Detour{m.InPoll, m.Due}, true, time.Time{}
	}
}

// EndDetour goes back to the schedule from before, if a detour has begun.
func (m *Meter) EndDetour() {
	if d := m.Detour; d != nil {
		m.Detour, m.InPoll, m.Due = nil, d.InPoll, d.Due
	}
}

// ChargeOthers charges requests that were made beside the one that is to be recorded. If any was answered, the
// tries of that one count from the start, so that scattered failures in a long page do not add up to a failed poll.
func (m *Meter) ChargeOthers(e *spec.Endpoint, requests int, answered bool) {
	if requests > 0 {
		m.openPoll()
		m.charge(e, requests)
	}
	if answered {
		m.Tries, m.Renewed = 0, false
	}
}

// Gravest returns the attempt that decides what follows several that were made side by side, with the longest pause
// that any was asked for. It also returns how many of the others were sent. There must be at least one.
func Gravest(attempts []Attempt) (gravest Attempt, othersSent int) {
	order := []Result{Answered, Interrupted, Deferred, Failed, Stale, Fatal}
	gravest = slices.MaxFunc(attempts, func(a, b Attempt) int {
		return cmp.Or(slices.Index(order, a.Result)-slices.Index(order, b.Result), cmp.Compare(a.Hold, b.Hold))
	})
	for _, a := range attempts {
		if a.Pause > gravest.Pause {
			gravest.Pause, gravest.PauseBy = a.Pause, a.PauseBy
		}
		if !a.Unsent {
			othersSent++
		}
	}
	if !gravest.Unsent {
		othersSent--
	}
	return gravest, othersSent
}
