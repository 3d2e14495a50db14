package meter

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Timing is how long a run's requests take and are held back. It is only shown, and no decision may read it.
type Timing struct {
	Took      time.Duration `json:"took,omitempty"`     // by the last request that was sent
	HeldFor   time.Duration `json:"held_for,omitempty"` // has the holds by pacing and the origin's limits up to CountedTo, and those that a workflow adds
	CountedTo time.Time     `json:"counted_to,omitzero"`
	Limited   bool          `json:"limited,omitempty"` // the origin's limits have set the meter's NotBefore, and no backoff
}

// hold returns the stretch, not yet counted, in which only pacing or the origin's limits keep the next request back.
// Both times are zero if there is none.
func (m *Meter) hold() (from, until time.Time) {
	from, until = times.Latest(m.Timing.CountedTo, m.LastAt, m.StartedAt, m.Due), m.PacedUntil
	if m.Timing.Limited {
		until = times.Latest(until, m.NotBefore)
	} else {
		from = times.Latest(from, m.NotBefore)
	}
	if !until.After(from) {
		return time.Time{}, time.Time{}
	}
	return from, until
}

// CountHeld adds the time that the next request has been held back so far. Call it before the schedule changes.
func (m *Meter) CountHeld(now time.Time) {
	if from, until := m.hold(); !from.IsZero() {
		m.Timing.HeldFor += max(times.Earliest(until, now).Sub(from), 0)
	}
	m.Timing.CountedTo = now
}

// noteTiming is the first step of recording an attempt.
func (m *Meter) noteTiming(a Attempt, now time.Time) {
	m.CountHeld(now)
	m.Timing.HeldFor += a.Queued
	if m.Timing.Limited = a.Result == Deferred && a.Unsent; a.Took > 0 {
		m.Timing.Took = a.Took
	}
}

// Times returns the timing for a status.
func (m *Meter) Times(now time.Time) spec.Timing {
	counted := *m
	counted.CountHeld(now)
	shown := spec.Timing{LastRequest: spec.Duration(m.Timing.Took), HeldFor: spec.Duration(counted.Timing.HeldFor.Round(time.Millisecond))}
	shown.HeldFrom, _ = counted.hold()
	return shown
}
