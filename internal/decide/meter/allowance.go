package meter

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// MaxShiftGap is the longest gap at which heartbeats cost less than a timer and an activity.
	MaxShiftGap = 30 * time.Second
	// Shifts last this long, give or take a third, so that those that start together do not end together.
	shiftLength = 8 * time.Minute
	// A shift for fewer polls saves less than it costs. One for more would overstate a crash too far.
	minShiftPolls, maxShiftPolls = 4, 1000
)

// Allowance is what a workflow lends to a shift: polls of one request each, until a time.
type Allowance struct {
	Polls int       `json:"polls"`
	Until time.Time `json:"until"`
}

// ShiftAllowance returns the allowance for a shift, if one is worth starting. A shift that is lost is charged
// all of it, so it is at most half of what each budget has left.
func (m *Meter) ShiftAllowance(e *spec.Endpoint, now time.Time) (Allowance, bool) {
	until := times.Earliest(now.Add(m.jitter(shiftLength, 1.0/3, -1)), m.Deadline(e))
	polls := min(int(until.Sub(now)/e.Poll.Every.Std())+1, m.pollsLeft(e)/2, m.RequestsLeft(e)/2, maxShiftPolls)
	worthwhile := !e.Poll.Audit && !m.InPoll && m.Gap <= MaxShiftGap && polls >= minShiftPolls
	return Allowance{Polls: polls, Until: until}, worthwhile
}

// ChargeLostShift charges the whole allowance of a shift that never reported.
func (m *Meter) ChargeLostShift(e *spec.Endpoint, allowance Allowance, now time.Time) {
	m.Polls, m.Inexact = m.Polls+allowance.Polls, true
	m.charge(e, allowance.Polls)
	m.Due = now.Add(e.Poll.Every.Std()) // it may have polled a moment ago
}

// Unpaced reports whether an attempt leaves the schedule to the interval. A longer pause must be
// recorded in history, where a crash cannot lose it.
func (a Attempt) Unpaced(e *spec.Endpoint) bool { return a.Pause <= e.Poll.Every.Std() }
