package meter

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ShiftAllowanceAsRelease1 is ShiftAllowance for replaying what a worker of release 1 decided.
// Such a shift did not keep to a schedule, so all of its allowance is due from the start.
func (m *Meter) ShiftAllowanceAsRelease1(e *spec.Endpoint, pages int, now time.Time) (Allowance, bool) {
	until := times.Earliest(now.Add(m.jitter(8*time.Minute, 1.0/3, -1)), m.Deadline(e))
	polls := min(int(until.Sub(now)/e.Poll.Every.Std())+1, m.pollsLeft(e)/2, m.RequestsLeft(e)/2, 1000)
	worthwhile := pages == 1 && !e.Poll.Audit && !m.InPoll && m.Gap <= 30*time.Second && polls >= 4
	return Allowance{Polls: polls, Requests: polls, Pages: 1, Until: until}, worthwhile
}

// AsRelease1 clears the fields that release 1 did not have, so that a replay decides as that release did.
func (a Attempt) AsRelease1() Attempt {
	a.Denied, a.Overran = false, false
	return a
}
