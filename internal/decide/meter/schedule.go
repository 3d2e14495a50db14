package meter

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// A Temporal timer can fire a second late, so a wait's final poll is set this far before the deadline.
const finalPollLead = 2 * time.Second

// Deadline returns the end of the time budget, or the zero time if there is none.
func (m *Meter) Deadline(e *spec.Endpoint) time.Time {
	if e.Budget.Time == 0 {
		return time.Time{}
	}
	return times.Latest(m.StartedAt.Add(e.Budget.Time.Std()), m.Overtime)
}

// AllowOneRequest puts the deadline off as far as a request that begins now needs, with a minute to get its credential and its turn.
func (m *Meter) AllowOneRequest(e *spec.Endpoint, now time.Time) {
	m.Overtime = now.Add(e.Poll.Timeout.Std() + time.Minute)
}

// BeginOtherRequest readies the meter for a request that is no poll. That has tries of its own, and is not held back by a pause
// that came with an answer, which says only when to poll again. The origin's limits still hold it while a quota is used up.
func (m *Meter) BeginOtherRequest() {
	if m.Tries, m.Renewed = 0, false; m.Failing == "" {
		m.PacedUntil = time.Time{}
	}
	m.Hurry()
}

// Overdue returns the ending for a deadline that has passed at the given time.
func (m *Meter) Overdue(e *spec.Endpoint, at time.Time) *outcome.Ending {
	if e.Budget.Time == 0 || at.Before(m.Deadline(e)) {
		return nil
	}
	return outcome.End(spec.BudgetExhausted, spec.ReasonDeadline, "the time budget of %s ran out", e.Budget.Time)
}

// Next returns when the next request is due, or why none may be made. The time may be past the
// deadline, and the run then ends there.
func (m *Meter) Next(kind spec.Kind, e *spec.Endpoint, now time.Time) (time.Time, *outcome.Ending) {
	if ending := m.exhausted(e); ending != nil {
		return time.Time{}, ending
	}
	if ending := m.Overdue(e, now); ending != nil {
		return time.Time{}, ending
	}
	if m.Overdue(e, m.PacedUntil) != nil {
		return time.Time{}, outcome.End(spec.BudgetExhausted, spec.ReasonDeadline, "the server asked for a pause of %s (%s), which reaches past the deadline",
			spec.Duration(m.PacedUntil.Sub(now).Round(100*time.Millisecond)), m.PacedBy)
	}
	due := m.Due
	if kind == spec.KindWait {
		if finalPoll, lead := m.finalPoll(e); due.After(finalPoll.Add(lead/2)) && !m.MayBeFinalPoll(e, m.LastAt) {
			due = finalPoll
		}
	}
	return times.Latest(due, m.NotBefore, m.PacedUntil), nil
}

// finalPoll returns when a wait polls for the last time, and how long before its deadline that is.
func (m *Meter) finalPoll(e *spec.Endpoint) (at time.Time, lead time.Duration) {
	lead = min(finalPollLead, e.Budget.Time.Std()/3)
	return m.Deadline(e).Add(-lead), lead
}

// MayBeFinalPoll reports whether a wait's request at that time is so near the deadline that no other need follow it.
func (m *Meter) MayBeFinalPoll(e *spec.Endpoint, at time.Time) bool {
	finalPoll, lead := m.finalPoll(e)
	return !at.Before(finalPoll.Add(-lead / 4))
}

// Held says what keeps the next request back beyond its interval, or "".
func (m *Meter) Held(now time.Time) string {
	switch usual := times.Latest(now, m.Due); {
	case m.PacedUntil.After(times.Latest(usual, m.NotBefore)):
		return "the server's pacing (" + m.PacedBy + ")"
	case m.NotBefore.After(usual):
		return m.HeldBy
	}
	return ""
}

// EndPoll closes a poll that was answered, and sets the gap to the next.
func (m *Meter) EndPoll(e *spec.Endpoint, changed bool, now time.Time) {
	m.FailedPolls, m.HasCompleted, m.Incomplete = 0, true, false
	m.Failing, m.FailingSince, m.DeniedSince = "", time.Time{}, time.Time{}
	m.closePoll(e, changed, now)
}

// SuspendWalk closes a poll that has neither failed nor reached its last page. The next poll goes on with the walk.
func (m *Meter) SuspendWalk(e *spec.Endpoint, now time.Time) { m.closePoll(e, false, now) }

func (m *Meter) closePoll(e *spec.Endpoint, changed bool, now time.Time) {
	m.InPoll = false
	if changed || m.Gap == 0 {
		m.Gap = e.Poll.Every.Std()
	} else {
		m.Gap = time.Duration(min(float64(m.Gap)*e.Poll.Growth, float64(e.Poll.Max)))
	}
	m.Due = now.Add(m.jitter(m.Gap, *e.Poll.Jitter, 0))
}

// Hurry makes the next request due at once. A pause that the server asked for still applies.
func (m *Meter) Hurry() {
	if m.Due, m.NotBefore, m.Reserved = (time.Time{}), (time.Time{}), false; m.Detour != nil {
		m.Detour = &Detour{InPoll: m.Detour.InPoll}
	}
}

// Reschedule sets the gap anew from the last poll, after a change of spec.
func (m *Meter) Reschedule(e *spec.Endpoint) {
	if !m.Due.IsZero() {
		m.closePoll(e, true, m.LastAt)
	}
}

// Backoff returns the delay after the nth failure in a row.
func (m *Meter) Backoff(retry spec.Retry, n int) time.Duration {
	delay := min(float64(retry.Initial)*math.Pow(2, float64(n-1)), float64(retry.Max))
	return max(m.jitter(time.Duration(delay), retry.Jitter, n), time.Millisecond)
}

// jitter varies d up or down by a fraction. The result depends only on the meter and n, so a replay repeats it.
func (m *Meter) jitter(d time.Duration, fraction float64, n int) time.Duration {
	draw := rand.NewPCG(m.Seed+uint64(n), uint64(m.Polls)<<32+uint64(m.Requests)).Uint64()
	unit := float64(draw>>11) / (1 << 53)
	return time.Duration(float64(d) * (1 + fraction*(2*unit-1)))
}
