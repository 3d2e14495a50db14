package plan

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

func parse(t *testing.T, fields string) spec.Spec {
	t.Helper()
	parsed, err := spec.Parse([]byte(`{url: "http://api.test/x", ` + fields + "}"))
	require.NoError(t, err)
	return parsed
}

func planOf(t *testing.T, fields string) Plan {
	t.Helper()
	p, err := Of(parse(t, fields))
	require.NoError(t, err)
	return p
}

func TestWarnings(t *testing.T) {
	const owned = `kind: wait, state: .s, success: ["true"], submit: {url: "https://a"}, `
	const timed = "kind: watch, items: .a, updated: .t, "
	for fields, want := range map[string]string{
		"kind: wait":  "",
		"kind: watch": "",
		"kind: wait, budget: {time: 30m, requests: 500}":                       "",
		"kind: watch, once: true, budget: {requests: 5, time: 10s}":            "",
		"kind: wait, budget: {requests: 10}":                                   "budget_runs_out_early budget.requests",
		"kind: wait, cost: 0.1, budget: {cost: 0.3, polls: 900}":               "budget_runs_out_early budget.cost",
		"kind: watch, budget: {polls: 5}":                                      "budget_runs_out_early budget.polls",
		"kind: wait, cost: 2, budget: {cost: 1}":                               "budget_allows_nothing budget.cost",
		"kind: wait, poll: {every: 2h}":                                        "time_under_interval budget.time",
		"kind: wait, poll: {every: 30m}, confirmations: 4":                     "confirmations_out_of_reach budget.time",
		"kind: wait, poll: {every: 20m}, confirmations: 3, budget: {polls: 2}": "confirmations_out_of_reach budget.polls",
		"kind: wait, poll: {every: 5s, max: 1m}":                               "max_without_growth poll.max",
		"kind: wait, poll: {max: 1m}":                                          "",
		"kind: wait, state: .s, success: [done]":                               "no_failure_states failure",
		"kind: wait, abandon: {}, budget: {requests: 3}":                       "budget_runs_out_early budget.requests",
		`kind: wait, submit: {url: "https://a"}`:                               "job_without_state state",
		owned + "abandon: {}, budget: {requests: 3}":                           "budget_allows_nothing budget.requests",
		"kind: wait, abandon: {url: .urls.cancel}":                             "abandon_cannot_be_sent abandon",
		`kind: wait, abandon: {url: '"x/cancel"'}`:                             "",
		"kind: wait, stall_after: 2h":                                          "stall_out_of_reach stall_after",
		"kind: wait, credential: ci":                                           "credential_in_clear url",
		"kind: wait, headers: {X-Api-Key: k}":                                  "secret_in_spec credential",
		timed + "since: {param: s, overlap: 2d}":                               "overlap_over_window since.overlap",
		timed + "since: {param: s, overlap: 0s}":                               "no_overlap since.overlap",
		timed + "since: {param: s, max_age: 30s}":                              "max_age_under_interval since.max_age",
		timed + "page: {style: offset, param: o}":                              "paging_by_position page.style",
		timed + "page: {style: number, param: p}":                              "paging_by_position page.style",
		timed + "page: {style: offset, param: o, by_position: false}":          "paging_by_position page.by_position",
		timed + "page: {by_position: true}":                                    "paging_by_position page.by_position",
		timed + "page: {by_position: false}":                                   "",
		timed + "store: true, changes: [deleted]":                              "",
		timed + "store: true, dedup: {max_keys: 500}":                          "max_keys_with_store dedup.max_keys",
		timed + "store: true, changes: [deleted], deletions: {at_most: 1}":     "deletions_unguarded deletions.at_most",
		timed + "order: newest_first":                                          "",
		"kind: watch, items: .a, order: newest_first":                          "order_without_updated order",
		"kind: watch, items: .a, order: newest_first, once: true, version: .":  "order_without_updated order",
		"kind: watch, items: .a, order: newest_first, changes: [new]":          "",
		"kind: watch, once: true, start: now":                                  "once_from_now start",
		"kind: watch, advice: {hand_off: true}":                                "hand_off_when_quiet advice.hand_off",
		"kind: watch, unhealthy: {silent_for: 10s}":                            "silence_under_interval unhealthy.silent_for",
		"kind: watch, poll: {every: 100ms}":                                    "heavy_load poll.every",
	} {
		got := ""
		for _, warning := range planOf(t, fields).Warnings {
			got += warning.Code + " " + warning.Field
		}
		assert.Equal(t, want, got, fields)
	}
}

func TestRetriedStatuses(t *testing.T) {
	for fields, want := range map[string][]StatusRange{
		"kind: watch":                        {{408, 408}, {425, 425}, {429, 429}, {500, 599}},
		"kind: wait, statuses: {503: retry}": {{408, 408}, {425, 425}, {429, 429}, {503, 503}},
		"kind: watch, statuses: {409: retry, 429: fatal, 501: read}": {{408, 409}, {425, 425}, {500, 500}, {502, 599}},
	} {
		assert.Equal(t, want, planOf(t, fields).Retry.Statuses, fields)
	}
}

func TestDelaysEndAtTheCap(t *testing.T) {
	for attempts, want := range map[string]string{"1": `[]`, "3": `["2s","4s"]`, "1000000": `["2s","4s","8s","16s","30s"]`} {
		got, err := json.Marshal(planOf(t, "kind: wait, retry: {attempts: "+attempts+"}").Retry.Delays)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got))
	}
}

func TestLoad(t *testing.T) {
	for fields, want := range map[string]Load{
		"kind: watch, poll: {jitter: 0}, retry: {attempts: 1}": {Per: PerDay, Quiet: Spend{1440, 1440, 0, 11, 24 + 1438}, Worst: Spend{1440, 1440, 0, 2880, 8646 + 1438 + 719}},
		"kind: watch, cost: 0.1, budget: {polls: 3}":           {Per: PerRun, Quiet: Spend{3, 3, 0.3, 6, 18}, Worst: Spend{3, 15, 1.5, 18, 72}},
		"kind: wait, cost: 0.1, budget: {cost: 0.7}":           {Per: PerRun, Quiet: Spend{7, 7, 0.7, 14, 17}, Worst: Spend{7, 7, 0.7, 14, 17}},
	} {
		assert.Equal(t, want, planOf(t, fields).Load, fields)
	}
}

func TestQuietQueries(t *testing.T) {
	for fields, want := range map[string]int64{
		"kind: wait, poll: {every: 1m, audit: true}, budget: {polls: 10}": 23,
		"kind: watch, poll: {every: 1h}, budget: {polls: 10}":             46,
		"kind: watch, budget: {polls: 10}":                                2*18 + 4, // four polls in a shift
		"kind: watch, budget: {polls: 10}, deliver: {sink: s}":            18 + 4,
		"kind: watch, poll: {every: 1s}, budget: {polls: 60}":             2*(8+2*4+2*4) + 18, // shifts of 29, 14, 7 and 4 polls
		"kind: watch, poll: {every: 1s}":                                  2*(8+2*29) + 28799,
	} {
		assert.Equal(t, want, planOf(t, fields).Load.Quiet.Queries, fields)
	}
	member := spec.Wait{Endpoint: spec.Endpoint{URL: "http://api.test/x", Budget: spec.Budget{Polls: 2}}}
	group := ofGroup(spec.Group{Waits: map[string]spec.Wait{"a": member, "b": member}})
	assert.Equal(t, int64(14), group.Group.Load.Quiet.Queries)
}

// drive runs the real scheduler to its end, with each poll answered at the given try.
func drive(w spec.Wait, answeredAt int, changes bool) meter.Meter {
	now := time.Unix(1e9, 0)
	m := meter.Meter{Seed: 1, StartedAt: now}
	for {
		due, ending := m.Next(spec.KindWait, &w.Endpoint, now)
		if now = times.Latest(now, due); ending != nil || m.Overdue(&w.Endpoint, now) != nil {
			return m
		}
		if m.Tries+1 < answeredAt {
			m.Record(&w.Endpoint, meter.Attempt{Result: meter.Failed}, now)
			continue
		}
		m.Record(&w.Endpoint, meter.Attempt{Result: meter.Answered}, now)
		m.EndPoll(&w.Endpoint, changes, now)
	}
}

func TestLoadAgreesWithTheScheduler(t *testing.T) {
	for _, fields := range []string{
		"poll: {jitter: 0}", "poll: {every: 1m}", "poll: {every: 7s, growth: 2, jitter: 0}", "poll: {every: 5m}, retry: {attempts: 9, initial: 1s, max: 4s}",
	} {
		w := parse(t, "kind: wait, "+fields).(spec.Wait).WithDefaults()
		load := planOf(t, "kind: wait, "+fields).Load
		assert.InDelta(t, load.Quiet.Polls, drive(w, 1, false).Polls, 1, fields)
		for answeredAt := 1; answeredAt <= w.Retry.Attempts+1; answeredAt++ {
			spent := drive(w, answeredAt, true)
			assert.LessOrEqual(t, int64(spent.Polls), load.Worst.Polls, fields)
			assert.LessOrEqual(t, int64(spent.Requests), load.Worst.Requests, fields)
		}
	}
}

func TestExtremeSpecsStayCountable(t *testing.T) {
	for _, fields := range []string{
		"poll: {every: 100ms, jitter: 1}, budget: {time: 36500d}", "poll: {every: 36500d, growth: 1000000000}, budget: {polls: 2000000000}",
		"cost: 1000000000000, retry: {attempts: 2000000000}", "poll: {growth: 1.000000001}, budget: {requests: 5}",
	} {
		p := planOf(t, "kind: watch, "+fields)
		_, err := json.Marshal(p)
		require.NoError(t, err, fields)
		assert.Positive(t, p.Load.Quiet.Polls, fields)
		assert.GreaterOrEqual(t, p.Load.Worst.Requests, p.Load.Quiet.Requests, fields)
	}
}
