package meter

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// This file says how a request is charged. Each try that leaves the worker costs one request and the spec's cost,
// whatever its answer, and the first try of a poll also counts the poll. Work that is lost with a worker is charged
// as if it had been done, so that a budget is never overspent. For a shift, see Allowance in allowance.go.

// Entry is what recording an attempt decided. For a watch with a store it crosses history, so its JSON names are fixed.
type Entry struct {
	Ending     *outcome.Ending     `json:"ending,omitempty"`
	Failure    *spec.FailedAttempt `json:"failure,omitempty"`
	PollFailed bool                `json:"poll_failed,omitempty"` // the request's tries ran out
	Quiet      bool                `json:"quiet,omitempty"`       // the poll has so far changed nothing that must be written to history
	Pages      int                 `json:"pages,omitempty"`       // how many pages the poll read, if this was its last
}

// Record charges an attempt and schedules what follows. After an answer the poll stays open, with its
// next request due at once, until EndPoll.
func (m *Meter) Record(e *spec.Endpoint, a Attempt, now time.Time) Entry {
	m.noteTiming(a, now)
	if !a.Unsent {
		m.openPoll()
		m.charge(e, 1)
		m.LastAt = now
	}
	if until := now.Add(a.Pause); a.Pause > 0 && until.After(m.PacedUntil) {
		m.PacedUntil, m.PacedBy = until, a.PauseBy
	}
	m.Due, m.NotBefore, m.HeldBy, m.Reserved = time.Time{}, time.Time{}, "", a.Reserved

	switch {
	case a.Result == Answered:
		m.Tries, m.Renewed, m.Overruns = 0, false, 0
		if !m.Incomplete {
			m.Failing, m.FailingSince = "", time.Time{}
		}
	case a.Result == Deferred:
		m.NotBefore, m.HeldBy = now.Add(a.Hold), a.Cause
		if a.Outage {
			m.Failing, m.FailingSince = a.Cause, times.Earliest(m.FailingSince, now)
		}
	case a.Result == Failed:
		return m.fail(e, a, now)
	case a.Result == Stale && !m.Renewed:
		m.Renewed = true
		return Entry{Failure: &spec.FailedAttempt{At: now, Attempt: m.Tries + 1, Cause: a.Explained() + ", and the credential has changed since"}}
	case a.Result == Stale, a.Result == Fatal:
		return m.refuse(e, a, now)
	}
	return Entry{}
}

// TriesAllowed returns how many tries one activity may make, which is never more than the budgets have left.
func (m *Meter) TriesAllowed(e *spec.Endpoint) int {
	const most = 10 // all are charged if the activity is lost
	return min(max(e.Retry.Attempts-m.Tries, 1), m.RequestsLeft(e), most)
}

// PagesAllowed returns how many requests one activity may make on a walk, if it would like so many. All are charged
// if the activity is lost, so it gets at most half of what the budgets have left.
func (m *Meter) PagesAllowed(e *spec.Endpoint, wanted int) int {
	return max(min(wanted, m.RequestsLeft(e)/2), 1)
}

// ChargeEarlierTries charges the tries that an activity made before its last one. Those that failed are known.
// Those that were lost with a worker may not have reached the server, but are charged all the same.
func (m *Meter) ChargeEarlierTries(e *spec.Endpoint, failed []spec.FailedAttempt, lost int) {
	if len(failed)+lost == 0 {
		return
	}
	m.openPoll()
	m.charge(e, len(failed)+lost)
	m.Inexact = m.Inexact || lost > 0
	m.Reserved = false // the first try used up the reservation
	for _, failure := range failed {
		m.Tries++
		m.Failing, m.FailingSince = failure.Cause, times.Earliest(m.FailingSince, failure.At)
	}
}

// ChargeLostActivity charges every try that was allowed to an activity that never reported back. It returns the
// attempt to record, which is marked Unsent so that it is not charged again.
func (m *Meter) ChargeLostActivity(e *spec.Endpoint, allowed int, cause string) Attempt {
	m.ChargeEarlierTries(e, nil, allowed)
	m.Tries += allowed - 1
	return Attempt{Result: Failed, Unsent: true, Cause: cause}
}

func (m *Meter) charge(e *spec.Endpoint, requests int) {
	m.Requests += requests
	if e.Cost != 0 {
		m.Cost = m.Cost.Add(decimal.NewFromFloat(e.Cost).Mul(decimal.NewFromInt(int64(requests))))
	}
}

func (m *Meter) openPoll() {
	if !m.InPoll {
		m.InPoll = true
		m.Polls++
	}
}
