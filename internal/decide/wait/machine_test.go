package wait_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

type script = []source.Response

var notModified = source.Response{Status: 304, Conditional: true}

func tagged(r source.Response, etag string) source.Response {
	r.Validators = weburl.NewValidators(runURL, etag, "")
	return r
}

// play gives a machine one reply every 10 seconds, storing and loading it each time. Only the last may end the wait.
func play(t *testing.T, w *spec.Wait, replies script) (machine wait.Machine, ending *outcome.Ending) {
	t.Helper()
	spend := meter.Meter{StartedAt: start}
	for i, r := range replies {
		require.Nil(t, ending, "ended after %d replies", i)
		now := start.Add(time.Duration(i) * 10 * time.Second)
		attempt, reading := wait.Read(w, wait.Task{}, r, now)
		ending = machine.Step(w, &spend, attempt, reading, now).Ending

		stored, err := json.Marshal(machine)
		require.NoError(t, err)
		machine = wait.Machine{}
		require.NoError(t, json.Unmarshal(stored, &machine))
	}
	return machine, ending
}

func TestEndings(t *testing.T) {
	done, running, review, odd := job("done"), job("running"), job("review"), job("odd")
	gone, down := reply(404, ""), reply(503, "")
	at := func(progress string) source.Response { return reply(200, `{"s": "running", "p": `+progress+`}`) }
	for _, tc := range []struct {
		rule, fields string
		replies      script
		want         string
	}{
		{"success", "", script{running, down, done}, "satisfied state"},
		{"a failure needs no confirmation", "confirmations: 2", script{done, job("failed")}, "target_failed state"},
		{"confirmations come in a row", "confirmations: 2", script{done, running, done, odd, done, gone, done, done}, "satisfied state"},
		{"a retry does not break them", "confirmations: 2", script{done, down, done}, "satisfied state"},
		{"a failed poll does", "confirmations: 2\nretry: {attempts: 1}", script{done, down, done, done}, "satisfied state"},
		{"a 304 confirms", "confirmations: 2", script{tagged(done, "a"), notModified}, "satisfied state"},
		{"a 304 repeats the newest body", "confirmations: 2\nstall_after: 20s",
			script{tagged(done, "a"), tagged(running, "b"), notModified, notModified}, "handed_off stalled"},
		{"unknown must be unbroken", "unknown_for: 20s", script{odd, odd, running, odd, reply(200, "<"), odd}, "observation_error unknown_state"},
		{"unknown_for may be 0", "unknown_for: 0s", script{running, odd}, "observation_error unknown_state"},
		{"a 404 is pending at first", "stall_after: 10s", script{gone, gone, gone, gone}, "observation_error not_found"},
		{"three 404s in a row after it was seen", "not_found_for: 0s", script{running, gone, gone, running, gone, gone, gone}, "observation_error disappeared"},
		{"progress defers a stall", "progress: .p\nstall_after: 20s", script{at("1"), at("1"), at(`"<2>"`), at(`"<2>"`), at(`"<2>"`)}, "handed_off stalled"},
		{"blocked time is no stall", "stall_after: 20s", script{running, review, review, review, running, running, running}, "handed_off stalled"},
		{"a late success beats a stall", "stall_after: 20s", script{running, down, down, done}, "satisfied state"},
		{"a fatal status", "", script{running, reply(403, "")}, "observation_error unauthorized"},
	} {
		t.Run(tc.rule, func(t *testing.T) {
			_, ending := play(t, parse(t, jobRules+tc.fields), tc.replies)
			require.NotNil(t, ending)
			assert.Equal(t, tc.want, fmt.Sprintf("%s %s", ending.Outcome, ending.Reason))
		})
	}
}

func TestValidatorsComeFromTheLastReadable200(t *testing.T) {
	w, first := parse(t, jobRules), tagged(job("running"), `W/"a"`)
	for name, tc := range map[string]struct {
		next  source.Response
		after time.Duration
		want  string
	}{
		"a newer one":         {tagged(job("queued"), "b"), time.Minute, "b"},
		"one with none":       {job("queued"), time.Minute, ""},
		"an unreadable 200":   {tagged(reply(200, "<html>"), "b"), time.Minute, `W/"a"`},
		"an error":            {tagged(reply(404, "{}"), "b"), time.Minute, `W/"a"`},
		"a 304":               {notModified, time.Minute, `W/"a"`},
		"a 304, then refresh": {notModified, time.Hour, ""},
	} {
		machine, _ := play(t, w, script{first, tc.next})
		assert.Equal(t, tc.want, machine.Task(w, start.Add(tc.after)).Validators.ETag, name)
	}
}

func TestMessage(t *testing.T) {
	deadline := outcome.End(spec.BudgetExhausted, spec.ReasonDeadline, "time ran out")
	const rules, awaiting = "state: .s\nsuccess: [done]\nfailure: [failed]\n", `time ran out while waiting for ci.test/run to be "done"; `
	for _, tc := range []struct {
		fields  string
		replies script
		want    string
	}{
		{"", script{reply(204, "")}, "ci.test/run is healthy (HTTP 204)"},
		{rules + "detail: .why", script{reply(200, `{"s": "failed", "why": "3 tests\n\u001b[2J"}`)}, "ci.test/run ended as \"failed\": 3 tests \ufffd[2J"},
		{rules, nil, awaiting + "nothing was seen"},
		{rules, script{reply(200, "{}")}, awaiting + "last seen with no state (unknown, state gave null: it is `.s`, and the body is an empty object)"},
		{rules + "confirmations: 3\nprogress: 80", script{job("done")}, awaiting + `last seen as "done" (success, 1 of 3 confirmations, progress 80)`},
	} {
		w := parse(t, tc.fields)
		machine, ending := play(t, w, tc.replies)
		assert.Equal(t, tc.want, machine.Message(w, cmp.Or(ending, deadline)))
	}
}

func TestA304ThatComesTooLateForAFinalPollIsNotTheLastWord(t *testing.T) {
	w, spend := parse(t, jobRules+"poll: {every: 5s, jitter: 0}\nbudget: {time: 8s}"), meter.Meter{StartedAt: start}
	var machine wait.Machine
	late := start.Add(6500 * time.Millisecond)
	for i, r := range (script{tagged(job("running"), "a"), notModified}) {
		now := []time.Time{start, late}[i]
		attempt, reading := wait.Read(w, wait.Task{}, r, now)
		machine.Step(w, &spend, attempt, reading, now)
	}
	due, _ := spend.Next(spec.KindWait, &w.Endpoint, late)
	assert.False(t, due.After(late))
	assert.Zero(t, machine.Task(w, late).NearDeadline(w, &spend, late).Validators)
}
