package wait_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestWhichPollsAreQuiet(t *testing.T) {
	running, missing := job("running"), reply(404, "")
	for name, tc := range map[string]struct {
		fields  string
		replies script
		pause   time.Duration // that each asks for
		quiet   bool          // the last
	}{
		"the same state":          {"", script{running, running}, 0, true},
		"a 304":                   {"", script{tagged(running, "a"), notModified}, 0, true},
		"progress alone":          {"progress: .p", script{running, reply(200, `{"s": "running", "p": 2}`)}, 0, true},
		"still not found":         {"", script{missing, missing}, 0, true},
		"still unknown":           {"", script{job("odd"), job("odd")}, 0, true},
		"the same after an error": {"", script{running, reply(503, ""), running}, 0, true},
		"a pause within the gap":  {"", script{running, running}, 10 * time.Second, true},
		"a longer pause":          {"", script{running, running}, 11 * time.Second, false},
		"the first observation":   {"", script{running}, 0, false},
		"a new state":             {"", script{job("queued"), running}, 0, false},
		"an error":                {"", script{running, reply(503, "")}, 0, false},
		"a refusal":               {"", script{running, reply(403, "")}, 0, false},
		"a success to confirm":    {"confirmations: 3", script{job("done"), job("done")}, 0, false},
		"a stall":                 {"stall_after: 15s", script{running, running, running}, 0, false},
		"unknown for too long":    {"unknown_for: 5s", script{job("odd"), job("odd")}, 0, false},
		"a disappearance":         {"", script{running, missing, missing, missing}, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			w, spend := parse(t, jobRules+"poll: {every: 10s}\n"+tc.fields), meter.Meter{StartedAt: start}
			var machine wait.Machine
			step := func(r source.Response, now time.Time) wait.StepResult {
				attempt, reading := wait.Read(w, wait.Task{}, r, now)
				attempt.Pause = tc.pause
				return machine.Step(w, &spend, attempt, reading, now)
			}
			var last wait.StepResult
			for i, r := range tc.replies {
				last = step(r, start.Add(time.Duration(i)*10*time.Second))
			}
			assert.Equal(t, tc.quiet, last.Quiet)
		})
	}
}
