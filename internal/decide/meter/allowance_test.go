package meter_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestShiftAllowance(t *testing.T) {
	const steady = "poll: {every: 1s, growth: 1, jitter: 0}\n"
	for name, tc := range map[string]struct {
		fields          string
		spend           meter.Meter
		pages           int
		polls, requests int // 0 if no shift is worth starting
	}{
		"half of the polls left":     {steady + "budget: {polls: 31}", meter.Meter{Polls: 10}, 1, 10, 10},
		"half of the requests left":  {steady + "budget: {requests: 50, time: 1m}", meter.Meter{Requests: 10}, 1, 20, 20},
		"half of the cost left":      {steady + "cost: 0.1\nbudget: {cost: 2, time: 1m}", meter.Meter{Cost: decimal.RequireFromString("0.8")}, 1, 6, 6},
		"what fits in the time left": {steady + "budget: {time: 1m}", meter.Meter{}, 1, 61, 61},
		"jitter may shorten gaps":    {"poll: {every: 1s, growth: 1, jitter: 0.5}\nbudget: {time: 1m}", meter.Meter{}, 1, 121, 121},
		"gaps that grow":             {"poll: {every: 1s, growth: 2, max: 8s, jitter: 0}\nbudget: {time: 30s}", meter.Meter{Gap: 2 * time.Second}, 1, 6, 6},
		"several pages":              {steady + "budget: {polls: 10}", meter.Meter{}, 3, 5, 15},
		"the fewest worth a shift":   {steady + "budget: {polls: 8}", meter.Meter{}, 1, 4, 4},
		"the longest gap":            {"poll: {every: 30m, max: 30m}\nbudget: {polls: 8, time: 24h}", meter.Meter{Gap: meter.MaxShiftGap}, 1, 4, 4},
		"too few polls":              {steady + "budget: {polls: 7}", meter.Meter{}, 1, 0, 0},
		"too few whole walks":        {steady + "budget: {requests: 23}", meter.Meter{}, 3, 0, 0},
		"too little time":            {steady + "budget: {time: 2900ms}", meter.Meter{}, 1, 0, 0},
		"a budget that was lowered":  {steady + "budget: {requests: 10}", meter.Meter{Requests: 40}, 1, 0, 0},
		"too long a gap":             {steady, meter.Meter{Gap: meter.MaxShiftGap + 1}, 1, 0, 0},
		"in the middle of a poll":    {steady, meter.Meter{InPoll: true}, 1, 0, 0},
		"under audit":                {"poll: {every: 1s, audit: true}", meter.Meter{}, 1, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			e := endpoint(t, tc.fields)
			tc.spend.StartedAt, tc.spend.Gap = start, cmp.Or(tc.spend.Gap, time.Second)
			allowance, worthwhile := tc.spend.ShiftAllowance(e, tc.pages, start, 0)
			require.Equal(t, tc.polls > 0, worthwhile)
			if worthwhile {
				assert.Equal(t, [2]int{tc.polls, tc.requests}, [2]int{allowance.Polls, allowance.Requests})
				assert.WithinRange(t, allowance.Until, start.Add(time.Second), tc.spend.Deadline(e))
			}
		})
	}
}

func TestShiftsThatStartTogetherEndApart(t *testing.T) {
	e, ends := endpoint(t, "poll: {every: 1m, max: 1m}\nbudget: {time: 48h}"), map[time.Time]bool{}
	for seed := range uint64(20) {
		allowance, _ := (&meter.Meter{Seed: seed, StartedAt: start, Gap: time.Minute}).ShiftAllowance(e, 1, start, 0)
		assert.WithinRange(t, allowance.Until, start.Add(8*time.Hour), start.Add(16*time.Hour))
		ends[allowance.Until] = true
	}
	assert.Len(t, ends, 20)

	limited, _ := (&meter.Meter{StartedAt: start, Gap: time.Minute}).ShiftAllowance(e, 1, start, time.Hour)
	assert.Equal(t, start.Add(time.Hour), limited.Until)
}

func TestALostShiftIsChargedWhatItCouldHaveSpent(t *testing.T) {
	e := endpoint(t, "poll: {every: 2s, growth: 1, jitter: 0}\ncost: 0.1\nbudget: {requests: 90}")
	for stopped, want := range map[time.Duration]spec.Spent{
		-time.Second:     {Exact: true},
		0:                {Polls: 1, Requests: 2, Cost: 0.2},
		9 * time.Second:  {Polls: 5, Requests: 10, Cost: 1},
		50 * time.Second: {Polls: 26, Requests: 45, Cost: 4.5},
	} {
		began := meter.Meter{StartedAt: start, Gap: 2 * time.Second}
		allowance, _ := began.ShiftAllowance(e, 2, start, 0)
		spend, at := began, start.Add(stopped)
		spend.ChargeLostShift(e, allowance, at, start.Add(time.Hour))
		assert.Equal(t, want, spend.Spent(start), stopped)
		assert.False(t, allowance.Covers(&began, &spend, at), "a shift that had spent as much could not have spent more")
		if want.Polls > 0 {
			assert.Equal(t, at.Add(2*time.Second), spend.Due, "the shift may have polled at the last moment")
			spend.Requests, spend.InPoll = spend.Requests-1, true
			assert.True(t, allowance.Covers(&began, &spend, at), "a shift could have spent that much")
		}
	}
}

func TestALostShiftOfRelease1IsChargedInFull(t *testing.T) {
	e, spend := endpoint(t, "poll: {every: 2s}\nbudget: {polls: 40}"), meter.Meter{StartedAt: start}
	allowance, worthwhile := spend.ShiftAllowanceAsRelease1(e, 1, start)
	require.True(t, worthwhile)
	assert.Equal(t, 20, spend.ChargeLostShift(e, allowance, allowance.Until, start.Add(time.Hour)))
	assert.Equal(t, start.Add(time.Hour+2*time.Second), spend.Due)
	_, worthwhile = spend.ShiftAllowanceAsRelease1(e, 2, start)
	assert.False(t, worthwhile)
}
