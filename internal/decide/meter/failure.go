package meter

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// MaxOverruns is how often in a row a response's expressions may run out of time. The first may be the fault of a starved worker.
const MaxOverruns = 3

// fail records a try that is worth repeating. After the last of retry.attempts the poll has failed.
func (m *Meter) fail(e *spec.Endpoint, a Attempt, now time.Time) Entry {
	m.Tries++
	return m.backOff(e, a, m.Tries, m.Tries >= e.Retry.Attempts, now)
}

// FailPoll ends the open poll as failed, for a cause that an immediate retry would not mend.
// The run counts as failing until a poll is complete, even if some pages are answered meanwhile.
func (m *Meter) FailPoll(e *spec.Endpoint, cause string, now time.Time) Entry {
	return m.failPoll(e, Attempt{Cause: cause}, now)
}

func (m *Meter) failPoll(e *spec.Endpoint, a Attempt, now time.Time) Entry {
	m.Tries++
	m.Incomplete = true
	return m.backOff(e, a, m.FailedPolls+1, true, now)
}

// backOff records a failure, and holds the next request back by the delay for the nth failure in a row.
func (m *Meter) backOff(e *spec.Endpoint, a Attempt, n int, pollFailed bool, now time.Time) Entry {
	m.openPoll()
	m.Failing, m.FailingSince = a.Explained(), times.Earliest(m.FailingSince, now)
	m.NotBefore, m.HeldBy = now.Add(m.Backoff(e.Retry, n)), "backoff after "+a.Cause
	entry := Entry{PollFailed: pollFailed, Failure: &spec.FailedAttempt{At: now, Attempt: m.Tries, Cause: m.Failing}}
	if pollFailed {
		m.Tries, m.Renewed = 0, false
		m.FailedPolls++
		m.closePoll(e, false, now)
		if limit := e.Retry.GiveUpAfter; limit > 0 && m.FailedPolls >= limit {
			entry.Ending = outcome.End(spec.ObservationError, spec.ReasonUnreachable, "gave up after %d failed polls in a row", m.FailedPolls)
		}
	}
	entry.Failure.Delay = spec.Duration(times.Latest(m.Due, m.NotBefore, m.PacedUntil).Sub(now).Round(time.Millisecond))
	return entry
}

// refuse records a fatal attempt. That ends the run, unless the cause may be temporary and has not yet lasted too long.
func (m *Meter) refuse(e *spec.Endpoint, a Attempt, now time.Time) Entry {
	switch {
	case a.Denied && m.HasCompleted && now.Sub(times.Earliest(m.DeniedSince, now)) < e.Retry.DeniedFor.Std():
		m.DeniedSince = times.Earliest(m.DeniedSince, now)
		return m.failPoll(e, a, now)
	case a.Overran && m.Overruns+1 < MaxOverruns:
		m.Overruns++
		return m.fail(e, a, now)
	}
	m.Failing = ""
	return Entry{Ending: outcome.End(spec.ObservationError, a.Reason, "%s", a.Explained())}
}
