package meter

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// MaxShiftGap is the longest gap at which a shift begins.
	MaxShiftGap = 30 * time.Minute
	// A shift lasts for this many gaps, so that its start and end add little to each poll, and at most this long.
	// Its length varies by a third, so that shifts that start together do not end together.
	shiftGaps, maxShiftLength = 3000, 12 * time.Hour
	// MinShiftPolls is the fewest polls for which a shift saves more than it costs.
	MinShiftPolls = 4
	// ShiftCheckEvery is how many requests a shift makes between asking, with a heartbeat of its own, whether its run still wants it.
	// That finds a run that was deleted, or any that ended if the worker cannot list workflows.
	ShiftCheckEvery = 500
	// ShiftCountsEvery is the shortest time between the queries for a shift's counts, which a follower makes after each poll.
	ShiftCountsEvery = 3 * time.Second
)

// ShiftLength returns the mean length of a shift that begins at a gap.
func ShiftLength(gap time.Duration) time.Duration { return min(shiftGaps*gap, maxShiftLength) }

// Allowance is what a shift may spend, and how soon. A shift keeps to it, so one that is lost is charged
// only the part that had come due when its worker had to stop. It is stored in history.
type Allowance struct {
	Polls    int       `json:"polls"`
	Requests int       `json:"requests,omitempty"`
	Pages    int       `json:"pages,omitempty"` // the requests of one poll
	Until    time.Time `json:"until"`

	// The first poll comes due at From. Each next one does after Gap, which grows by Growth up to MaxGap.
	From   time.Time     `json:"from,omitzero"`
	Gap    time.Duration `json:"gap,omitempty"`
	Growth float64       `json:"growth,omitempty"`
	MaxGap time.Duration `json:"max_gap,omitempty"`
}

// ShiftAllowance returns the allowance for a shift whose polls have so many pages and whose first is due then, if one is worth starting.
// Unless longest is 0, it lasts no longer than that.
func (m *Meter) ShiftAllowance(e *spec.Endpoint, pages int, due time.Time, longest time.Duration) (Allowance, bool) {
	if e.Poll.Audit || m.InPoll || m.Gap > MaxShiftGap {
		return Allowance{}, false
	}
	shortest := func(gap time.Duration) time.Duration { return time.Duration(float64(gap) * (1 - *e.Poll.Jitter)) }
	a := Allowance{
		Polls: m.pollsLeft(e) / 2, Requests: m.RequestsLeft(e) / 2, Pages: pages, // so that a crash never uses up a budget
		Until: times.Earliest(due.Add(m.jitter(ShiftLength(m.Gap), 1.0/3, -1)), m.Deadline(e)),
		From:  due, Gap: shortest(m.Gap), Growth: e.Poll.Growth, MaxGap: shortest(e.Poll.Max.Std()),
	}
	if longest > 0 {
		a.Until = times.Earliest(a.Until, due.Add(longest))
	}
	if m.Gap == e.Poll.Every.Std() { // a job that keeps making progress keeps the gap from growing
		a.Growth = 1
	}
	a.Polls = min(a.Polls, a.Requests, 2*shiftGaps)
	a.Polls, a.Requests = a.by(a.Until)
	return a, min(a.Polls, a.Requests/pages) >= MinShiftPolls
}

// by returns the polls and requests that have come due by a time.
func (a Allowance) by(t time.Time) (polls, requests int) {
	left, gap := t.Sub(a.From), a.Gap
	for ; left >= 0 && polls < a.Polls && a.Growth > 1 && gap < a.MaxGap; polls++ {
		left, gap = left-gap, time.Duration(min(float64(gap)*a.Growth, float64(a.MaxGap)))
	}
	if left >= 0 {
		polls += int(min(left/max(gap, 1), unlimited)) + 1
	}
	polls = min(polls, a.Polls)
	return polls, min(polls*a.Pages, a.Requests)
}

// Covers reports whether a shift that began with one meter, and now has the other, may make a request at that time.
func (a Allowance) Covers(began, now *Meter, at time.Time) bool {
	polls, requests := a.by(at)
	return now.Requests-began.Requests < requests && (now.InPoll || now.Polls-began.Polls < polls)
}

// ChargeLostShift charges all that a shift could have spent by the time that its worker had to stop, and returns how many polls that is.
func (m *Meter) ChargeLostShift(e *spec.Endpoint, a Allowance, stopped, now time.Time) int {
	polls, requests := a.by(stopped)
	if polls > 0 {
		m.Polls, m.Inexact = m.Polls+polls, true
		m.charge(e, requests)
		if a.From.IsZero() || now.Before(stopped) { // release 1 set no From, and counted from now
			stopped = now
		}
		m.Due = stopped.Add(e.Poll.Every.Std()) // it may have polled at the last moment
	}
	return polls
}

// Unpaced reports whether an attempt leaves the schedule to the interval. A longer pause must be
// recorded in history, where a crash cannot lose it.
func (a Attempt) Unpaced(e *spec.Endpoint) bool { return a.Pause <= e.Poll.Every.Std() }
