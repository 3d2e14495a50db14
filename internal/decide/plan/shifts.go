package plan

import (
	"math"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

// beforeShifts is how many polls the workflow makes itself: the first, and the first that is quiet.
const beforeShifts = 2

// shifts is the part of a quiet run that is spent in shifts.
type shifts struct {
	polls float64
	lasts float64 // in nanoseconds
	steps float64 // an activity to reserve a place on a roster, which each shift hands on to the next, and for each shift one and a timer
}

// shiftsOf estimates the shifts of a run that makes so many polls and finds no change, and whose budgets allow so many. It reports false if there are none.
func shiftsOf(poll spec.Poll, polls, allowed float64) (s shifts, ok bool) {
	last, halves := min(polls, lastShortGap(poll)), 0.0
	for made := float64(beforeShifts); ; halves++ { // a shift may spend half of what is left
		next := min(last-made, math.Floor((allowed-made)/2))
		if next < meter.MinShiftPolls || made >= mostCounted {
			break
		}
		made, s.polls = made+next, s.polls+next
	}
	if poll.Audit || s.polls == 0 {
		return shifts{}, false
	}
	s.lasts = quietTime(poll, beforeShifts+s.polls) - quietTime(poll, beforeShifts)
	meanGap := time.Duration(s.lasts / s.polls)
	s.steps = 1 + 2*max(halves, math.Ceil(s.lasts/float64(meter.ShiftLength(meanGap))))
	return s, true
}

// lastShortGap returns the number of the last poll that follows a gap short enough for a shift, if nothing changes.
func lastShortGap(poll spec.Poll) float64 {
	switch {
	case poll.Every.Std() > meter.MaxShiftGap:
		return 0
	case longestGap(poll).Std() <= meter.MaxShiftGap:
		return mostCounted
	}
	return 2 + math.Floor(math.Log(float64(meter.MaxShiftGap)/float64(poll.Every))/math.Log(poll.Growth))
}
