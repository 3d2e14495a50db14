package meter

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Result is how an attempt ended.
type Result string

// The results of an attempt.
const (
	Answered    Result = "answered"    // there is something to read
	Failed      Result = "failed"      // worth trying again after a backoff
	Stale       Result = "stale"       // a 401, and the credential has changed since
	Fatal       Result = "fatal"       // trying again will not help
	Deferred    Result = "held"        // put off by the worker's limits, the deadline or a redirect's long pause
	Interrupted Result = "interrupted" // cut short by a cancel, the deadline or the worker's stop
)

// Attempt is one try of a request, as budgets and schedule see it.
type Attempt struct {
	Result Result      `json:"result"`
	Unsent bool        `json:"unsent,omitempty"` // it never left the worker, so it spent no request
	Status int         `json:"status,omitempty"`
	Cause  string      `json:"cause,omitempty"`
	Reason spec.Reason `json:"reason,omitempty"` // when Fatal

	// These mark a Fatal attempt whose cause may pass.
	Denied  bool `json:"denied,omitempty"`  // a 401, 403 or 404 that no rule covers, or a credential that cannot be had
	Overran bool `json:"overran,omitempty"` // its expressions ran out of time

	Pause    time.Duration `json:"pause,omitempty"` // that the server asked for
	PauseBy  string        `json:"pause_by,omitempty"`
	Hold     time.Duration `json:"hold,omitempty"` // that the worker's limits ask for
	Reserved bool          `json:"ticket,omitempty"`
	Outage   bool          `json:"outage,omitempty"` // the hold is for a failing origin
}

// Entry is what recording an attempt decided.
type Entry struct {
	Ending     *outcome.Ending
	Failure    *spec.FailedAttempt
	PollFailed bool // the request's tries ran out
	Quiet      bool // it was a whole poll, and changed nothing that history must hold
}

// Record charges an attempt and schedules what follows. After an answer the poll stays open, with its
// next request due at once, until EndPoll.
func (m *Meter) Record(e *spec.Endpoint, a Attempt, now time.Time) Entry {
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
		return m.fail(e, a.Cause, now)
	case a.Result == Stale && !m.Renewed:
		m.Renewed = true
		return Entry{Failure: &spec.FailedAttempt{At: now, Attempt: m.Tries + 1, Cause: a.Cause + ", and the credential has changed since"}}
	case a.Result == Stale, a.Result == Fatal:
		return m.refuse(e, a, now)
	}
	return Entry{}
}

// Grant returns how many tries one activity may make: never more than the budgets have left.
func (m *Meter) Grant(e *spec.Endpoint) int {
	const most = 10 // all are charged if the activity is lost
	return min(max(e.Retry.Attempts-m.Tries, 1), m.RequestsLeft(e), most)
}

// Retried charges the tries that an activity made before its last: those that failed, and those whose
// end is not known, which may or may not have reached the server.
func (m *Meter) Retried(e *spec.Endpoint, failed []spec.FailedAttempt, lost int) {
	if len(failed)+lost == 0 {
		return
	}
	m.openPoll()
	m.charge(e, len(failed)+lost)
	m.Inexact = m.Inexact || lost > 0
	m.Reserved = false // the first try used it
	for _, failure := range failed {
		m.Tries++
		m.Failing, m.FailingSince = failure.Cause, times.Earliest(m.FailingSince, failure.At)
	}
}

// Lose charges all the tries granted to an activity that never reported, and returns the attempt to record for it.
func (m *Meter) Lose(e *spec.Endpoint, granted int, cause string) Attempt {
	m.Retried(e, nil, granted)
	m.Tries += granted - 1
	return Attempt{Result: Failed, Unsent: true, Cause: cause}
}
