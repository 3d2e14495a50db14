package meter_test

import (
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestLend(t *testing.T) {
	const fast = "poll: {every: 100ms}\n"
	for name, tc := range map[string]struct {
		fields string
		spend  meter.Meter
		polls  int // 0 if no shift is worth starting
	}{
		"no more than the cap":       {fast, meter.Meter{}, 1000},
		"half of the polls left":     {fast + "budget: {polls: 31}", meter.Meter{Polls: 10}, 10},
		"half of the requests left":  {fast + "budget: {requests: 50}", meter.Meter{Polls: 1, Requests: 10}, 20},
		"half of the cost left":      {fast + "cost: 0.1\nbudget: {cost: 2}", meter.Meter{Cost: decimal.RequireFromString("0.8")}, 6},
		"the tightest budget":        {fast + "cost: 1\nbudget: {polls: 90, requests: 14, cost: 50}", meter.Meter{}, 7},
		"what fits in the time left": {"poll: {every: 10s}\nbudget: {time: 1m}", meter.Meter{}, 7},
		"the fewest worth a shift":   {fast + "budget: {polls: 8}", meter.Meter{}, 4},
		"the longest gap":            {fast + "budget: {polls: 8}", meter.Meter{Gap: meter.MaxShiftGap}, 4},
		"too few polls":              {fast + "budget: {polls: 7}", meter.Meter{}, 0},
		"too little time":            {"poll: {every: 10s}\nbudget: {time: 29s}", meter.Meter{}, 0},
		"a budget that was lowered":  {fast + "budget: {requests: 10}", meter.Meter{Requests: 40}, 0},
		"too long a gap":             {fast, meter.Meter{Gap: meter.MaxShiftGap + 1}, 0},
		"in the middle of a poll":    {fast, meter.Meter{InPoll: true}, 0},
		"under audit":                {"poll: {every: 100ms, audit: true}", meter.Meter{}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			e := endpoint(t, tc.fields)
			tc.spend.StartedAt = start
			allowance, worthwhile := tc.spend.ShiftAllowance(e, start)
			require.Equal(t, tc.polls > 0, worthwhile)
			if worthwhile {
				assert.Equal(t, tc.polls, allowance.Polls)
				assert.WithinRange(t, allowance.Until, start.Add(time.Second), tc.spend.Deadline(e))
			}
		})
	}
}

func TestShiftsThatStartTogetherEndApart(t *testing.T) {
	e, ends := endpoint(t, ""), map[time.Time]bool{}
	for seed := range uint64(20) {
		allowance, _ := (&meter.Meter{Seed: seed, StartedAt: start}).ShiftAllowance(e, start)
		assert.WithinRange(t, allowance.Until, start.Add(5*time.Minute), start.Add(11*time.Minute))
		ends[allowance.Until] = true
	}
	assert.Len(t, ends, 20)
}

func TestLosingEveryShiftStaysWithinBudget(t *testing.T) {
	for fields, want := range map[string][]int{
		"budget: {polls: 40}":    {20, 30, 35},
		"budget: {requests: 33}": {16, 24, 28},
		"budget: {cost: 1.7}":    {8, 12},
	} {
		t.Run(fields, func(t *testing.T) {
			e, spend := endpoint(t, "poll: {every: 2s}\ncost: 0.1\n"+fields), meter.Meter{StartedAt: start}
			var charged []int
			for allowance, ok := spend.ShiftAllowance(e, start); ok; allowance, ok = spend.ShiftAllowance(e, start) {
				spend.ChargeLostShift(e, allowance, start)
				charged = append(charged, spend.Requests)
			}
			require.Equal(t, want, charged)
			all := want[len(want)-1]
			assert.Equal(t, spec.Spent{Polls: all, Requests: all, Cost: float64(all) / 10, Exact: false}, spend.Spent(start))
			due, ending := spend.Next(spec.KindWait, e, start)
			assert.Nil(t, ending, "something is left for timers")
			assert.Equal(t, start.Add(2*time.Second), due, "the lost shift may have polled a moment ago")
		})
	}
}
