package meter_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

var (
	start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

	same    = try{Attempt: meter.Attempt{Result: meter.Answered}}
	changed = try{Attempt: same.Attempt, changed: true}
	failed  = try{Attempt: meter.Attempt{Result: meter.Failed, Cause: "HTTP 503"}}
	stale   = try{Attempt: meter.Attempt{Result: meter.Stale, Reason: spec.ReasonUnauthorized}}
)

type try struct {
	meter.Attempt
	changed bool
	takes   time.Duration
}

func (t try) paced(seconds time.Duration) try {
	t.Pause, t.PauseBy = seconds*time.Second, "Retry-After"
	return t
}

func endpoint(t *testing.T, fields string) *spec.Endpoint {
	t.Helper()
	parsed, err := spec.ParseAs(spec.KindWait, []byte("url: https://ci.test\n"+fields))
	require.NoError(t, err)
	return new(parsed.(spec.Wait).WithDefaults().Endpoint)
}

// play runs a script, whose last try repeats, with no jitter. It returns the second of each try, and of the end.
func play(e *spec.Endpoint, script []try) (m meter.Meter, tries []float64, end float64, ending *outcome.Ending) {
	e.Poll.Jitter, e.Retry.Jitter = new(0.0), 0
	m.StartedAt = start
	now := start
	for ending == nil && len(tries) < 100 {
		var due time.Time
		if due, ending = m.Next(spec.KindWait, e, now); ending != nil {
			break
		}
		if due.After(now) {
			now = times.Earliest(due, m.Deadline(e))
			continue
		}
		next := script[min(len(tries), len(script)-1)]
		tries, now = append(tries, now.Sub(start).Seconds()), now.Add(next.takes)
		if ending = m.Record(e, next.Attempt, now).Ending; next.Result == meter.Answered {
			m.EndPoll(e, next.changed, now)
		}
	}
	return m, tries, now.Sub(start).Seconds(), ending
}

func TestTimingRules(t *testing.T) {
	slow := try{Attempt: same.Attempt, takes: 3 * time.Second}
	held := try{Attempt: meter.Attempt{Result: meter.Deferred, Unsent: true, Hold: 7 * time.Second}}
	for _, tc := range []struct {
		rule, fields string
		script       []try
		tries        []float64
		end          float64
		reason       spec.Reason
	}{
		{"the first poll is at once, and the gap grows by default", "budget: {polls: 4}",
			[]try{same}, []float64{0, 1, 2.5, 4.75}, 4.75, spec.ReasonPolls},
		{"every alone is fixed, and counts from a poll's end", "poll: {every: 5s}\nbudget: {polls: 3}",
			[]try{slow}, []float64{0, 8, 16}, 19, spec.ReasonPolls},
		{"growth stops at max and resets on a change", "poll: {every: 1s, growth: 2, max: 3s}\nbudget: {polls: 6}",
			[]try{same, same, same, same, changed}, []float64{0, 1, 3, 6, 9, 10}, 10, spec.ReasonPolls},
		{"backoff doubles up to its max, within one poll", "retry: {max: 5s}\nbudget: {polls: 1}",
			[]try{failed}, []float64{0, 2, 6, 11, 16}, 16, spec.ReasonPolls},
		{"a failed poll is followed no sooner than its last backoff", "retry: {attempts: 2}\nbudget: {requests: 4}",
			[]try{failed}, []float64{0, 2, 6, 8}, 8, spec.ReasonRequests},
		{"only failed polls in a row give up", "poll: {every: 10s}\nretry: {attempts: 1, give_up_after: 2}",
			[]try{failed, same, failed}, []float64{0, 10, 20, 30}, 30, spec.ReasonUnreachable},
		{"pacing lengthens a gap past poll.max and retry.max", "budget: {requests: 3}",
			[]try{same.paced(100), failed.paced(200)}, []float64{0, 100, 300}, 300, spec.ReasonRequests},
		{"pacing never shortens a gap", "poll: {every: 10s}\nbudget: {requests: 3}",
			[]try{same.paced(1), failed.paced(1)}, []float64{0, 10, 12}, 12, spec.ReasonRequests},
		{"pacing past the deadline ends the run at once", "budget: {time: 1m}",
			[]try{same.paced(61)}, []float64{0}, 0, spec.ReasonDeadline},
		{"a last look comes just before the deadline", "poll: {every: 40s}\nbudget: {time: 1m}",
			[]try{same}, []float64{0, 40, 58}, 60, spec.ReasonDeadline},
		{"a short budget has a last look too", "poll: {every: 1m}\nbudget: {time: 3s}",
			[]try{same}, []float64{0, 2}, 3, spec.ReasonDeadline},
		{"the last look waits for pacing", "poll: {every: 5m}\nbudget: {time: 1m}",
			[]try{same.paced(59), same}, []float64{0, 59}, 60, spec.ReasonDeadline},
		{"the last look never cuts a backoff short", "retry: {initial: 2m}\nbudget: {time: 1m}",
			[]try{failed}, []float64{0}, 60, spec.ReasonDeadline},
		{"a changed credential gets one more try, at once", "",
			[]try{stale}, []float64{0, 0}, 0, spec.ReasonUnauthorized},
		{"that try needs budget", "budget: {requests: 1}",
			[]try{stale}, []float64{0}, 0, spec.ReasonRequests},
		{"a held request spends nothing", "budget: {polls: 1, requests: 1}",
			[]try{held, same}, []float64{0, 7}, 7, spec.ReasonPolls},
	} {
		t.Run(tc.rule, func(t *testing.T) {
			_, tries, end, ending := play(endpoint(t, tc.fields), tc.script)
			assert.Equal(t, tc.tries, tries)
			assert.Equal(t, tc.end, end)
			require.NotNil(t, ending)
			assert.Equal(t, tc.reason, ending.Reason)
		})
	}
}

func TestCostsAddAsDecimals(t *testing.T) {
	for fields, want := range map[string]spec.Spent{
		"cost: 0.1\nbudget: {cost: 0.3}":   {Requests: 3, Cost: 0.3},
		"cost: 0.07\nbudget: {cost: 0.7}":  {Requests: 10, Cost: 0.7},
		"cost: 0.4\nbudget: {cost: 1}":     {Requests: 2, Cost: 0.8},
		"cost: 1e-9\nbudget: {cost: 3e-9}": {Requests: 3, Cost: 3e-9},
		"cost: 2\nbudget: {cost: 1}":       {},
	} {
		m, _, _, ending := play(endpoint(t, fields), []try{same})
		want.Polls, want.Exact = want.Requests, true
		assert.Equal(t, want, m.Spent(start), fields)
		assert.Equal(t, spec.ReasonCost, ending.Reason, fields)
	}
}

func TestGrantIsTheLeastThatIsLeft(t *testing.T) {
	for fields, want := range map[string]int{
		"":                                  4,
		"retry: {attempts: 100}":            10,
		"budget: {requests: 3}":             2,
		"cost: 0.1\nbudget: {cost: 0.25}":   1,
		"cost: 1e-15\nbudget: {cost: 1e15}": 4,
	} {
		e, m := endpoint(t, fields), meter.Meter{StartedAt: start}
		m.Record(e, failed.Attempt, start)
		assert.Equal(t, want, m.TriesAllowed(e), fields)
	}
}

func TestALostGrantIsChargedWhole(t *testing.T) {
	e, m := endpoint(t, "cost: 0.1"), meter.Meter{StartedAt: start}
	entry := m.Record(e, m.ChargeLostActivity(e, 3, "a lost attempt"), start)
	assert.Equal(t, 3, entry.Failure.Attempt, "lost tries count towards retry.attempts")
	assert.Equal(t, spec.Spent{Polls: 1, Requests: 3, Cost: 0.3, Exact: false}, m.Spent(start))
	assert.Equal(t, "backoff after a lost attempt", m.Held(start))
}

func TestJitterFillsItsRangeAndSurvivesStorage(t *testing.T) {
	e := endpoint(t, "poll: {every: 10s}")
	var gaps, backoffs []float64
	for seed := range uint64(200) {
		m := meter.Meter{Seed: seed<<56 + seed}
		m.EndPoll(e, false, start)
		gaps, backoffs = append(gaps, m.Due.Sub(start).Seconds()), append(backoffs, m.Backoff(e.Retry, 2).Seconds())

		stored, err := json.Marshal(m)
		require.NoError(t, err)
		var loaded meter.Meter
		require.NoError(t, json.Unmarshal(stored, &loaded))
		require.Equal(t, m.Backoff(e.Retry, 2), loaded.Backoff(e.Retry, 2))
	}
	assert.InDeltaSlice(t, []float64{9.05, 10.95, 3.05, 4.95},
		[]float64{slices.Min(gaps), slices.Max(gaps), slices.Min(backoffs), slices.Max(backoffs)}, 0.05)
}
