package workflows_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	healthSpec = "url: https://ci.test/run\n"
	jobSpec    = healthSpec + "state: .s\nsuccess: [done]\nfailure: [failed]\npending: [queued, running]\n"
	tenSeconds = "poll: {every: 10s, jitter: 0}\n"
)

var (
	queued, running, done, failed = job("queued"), job("running"), job("done"), job("failed")

	unavailable = reply{status: 503}
	notFound    = reply{status: 404}
	reset       = reply{err: errors.New("connection reset")}
	crash       = reply{crash: true}
)

func job(state string) reply { return reply{body: `{"s": "` + state + `"}`} }

func (r reply) with(header, value string) reply {
	headers := map[string]string{}
	maps.Copy(headers, r.headers)
	headers[header] = value
	r.headers = headers
	return r
}

func ended(receipt spec.Receipt) string { return fmt.Sprintf("%s %s", receipt.Outcome, receipt.Reason) }

func TestWaitOutcomes(t *testing.T) {
	for _, tc := range []struct {
		want, source    string
		replies         []reply
		polls, requests int
		message         string
	}{
		{"satisfied state", jobSpec, []reply{queued, unavailable, reset, done}, 2, 4, `ended as "done"`},
		{"satisfied healthy", healthSpec, []reply{reset, unavailable, notFound, {status: 202}, {}}, 5, 5, "is healthy"},
		{"target_failed state", jobSpec, []reply{running, failed}, 2, 2, `ended as "failed"`},
		{"budget_exhausted deadline", jobSpec + tenSeconds + "budget: {time: 25s}", []reply{running}, 4, 4, `last seen as "running"`},
		{"budget_exhausted deadline", jobSpec, []reply{unavailable.with("Retry-After", "7200")}, 1, 1, "a pause of 2h (Retry-After)"},
		{"budget_exhausted polls", jobSpec + "budget: {polls: 2}", []reply{running, unavailable}, 2, 6, "the last attempt failed: HTTP 503"},
		{"budget_exhausted requests", jobSpec + "budget: {requests: 3}", []reply{unavailable}, 1, 3, "nothing was seen"},
		{"budget_exhausted cost", jobSpec + "cost: 0.1\nbudget: {cost: 0.3}", []reply{running, reset}, 2, 3, "cost budget of 0.3"},
		{"observation_error http_status", jobSpec, []reply{unavailable, {status: 400}}, 1, 2, "HTTP 400"},
		{"observation_error unauthorized", jobSpec, []reply{{status: 401}}, 1, 1, "HTTP 401"},
		{"observation_error not_found", jobSpec + tenSeconds, []reply{notFound}, 4, 4, "not found for 30s"},
		{"observation_error disappeared", jobSpec, []reply{running, notFound}, 4, 4, "3 404s in a row"},
		{"observation_error unknown_state", jobSpec + tenSeconds + "unknown_for: 15s", []reply{job("odd")}, 3, 3, `last seen as "odd"`},
		{"observation_error unreachable", jobSpec + "retry: {attempts: 12, give_up_after: 2}", []reply{reset}, 2, 24, "connection reset"},
		{"observation_error too_large", jobSpec, []reply{{body: strings.Repeat("[", 501)}}, 1, 1, "500 deep"},
		{"observation_error credential", jobSpec + "credential: ci", nil, 0, 0, `no credential "ci"`},
		{"handed_off stalled", jobSpec + tenSeconds + "stall_after: 15s", []reply{queued, running}, 4, 4, "nothing changed for 15s"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			h := newHarness(t, script(tc.replies...))
			receipt := h.run(spec.KindWait, tc.source)
			assert.Equal(t, tc.want, ended(receipt))
			assert.Contains(t, receipt.Message, tc.message)
			assert.Equal(t, spec.Spent{Time: receipt.Spent.Time, Cost: receipt.Spent.Cost, Polls: tc.polls, Requests: tc.requests, Exact: true}, receipt.Spent)
			assert.Len(t, h.requests, tc.requests)
		})
	}
}

func TestWaitRefusedByTheNetworkRules(t *testing.T) {
	h := newHarness(t, script(done))
	h.config.Network.Deny = []string{"ci.test"}
	assert.Equal(t, "observation_error refused", ended(h.run(spec.KindWait, jobSpec)))
	assert.Empty(t, h.requests)
}

func TestWaitReceipt(t *testing.T) {
	h := newHarness(t, script(queued, queued, reply{body: `{"s": "done", "p": 100, "id": 12345678901234567890}`}))
	receipt, err := json.Marshal(h.run(spec.KindWait, jobSpec+tenSeconds+"progress: .p\noutput: '{id}'\ncost: 0.1\nlabels: {team: a}"))
	require.NoError(t, err)
	assert.Contains(t, string(receipt), `"output":{"id":12345678901234567890}`)
	assert.JSONEq(t, `{
		"version": 1, "kind": "wait", "id": "default-test-workflow-id", "description": "https://ci.test/run", "labels": {"team": "a"},
		"outcome": "satisfied", "reason": "state", "message": "ci.test/run ended as \"done\"",
		"started_at": "2100-01-01T00:00:00Z", "ended_at": "2100-01-01T00:00:20Z",
		"spent": {"time": "20s", "polls": 3, "requests": 3, "cost": 0.3, "exact": true},
		"last": {"at": "2100-01-01T00:00:20Z", "http_status": 200, "class": "success", "state": "done", "progress": 100},
		"transitions": [
			{"at": "2100-01-01T00:00:00Z", "class": "pending", "state": "queued"},
			{"at": "2100-01-01T00:00:20Z", "class": "success", "state": "done"}],
		"warnings": [], "output": {"id": 12345678901234567890}}`, string(receipt))
}

func TestWaitKeepsToTheServersPacing(t *testing.T) {
	h := newHarness(t, script(running.with("X-Poll-Interval", "60"), unavailable.with("Retry-After", "100"), reply{status: 403, body: "rate limit"}, done))
	assert.Equal(t, "satisfied state", ended(h.run(spec.KindWait, jobSpec)))
	assert.Equal(t, []int{0, 60, 160, 220}, h.seconds())
}

func TestWaitTriesOnceMoreWithAChangedCredential(t *testing.T) {
	h, reads := newHarness(t, script(reply{status: 401})), 0
	h.config.Credentials = map[string]activities.Credential{"ci": {Origins: []string{"https://ci.test"}, Bearer: &activities.Secret{
		Func: func(context.Context) (string, error) { reads++; return "token-" + strconv.Itoa(reads), nil },
	}}}
	assert.Equal(t, "observation_error unauthorized", ended(h.run(spec.KindWait, jobSpec+"credential: ci")))
	require.Len(t, h.requests, 2)
	assert.NotEqual(t, h.requests[0].Header.Get("Authorization"), h.requests[1].Header.Get("Authorization"))
}

func TestWaitChargesLostAttempts(t *testing.T) {
	for name, replies := range map[string][]reply{
		"one try":       {unavailable, crash, done},
		"a whole grant": {crash, crash, crash, crash, crash, done},
	} {
		receipt := newHarness(t, script(replies...)).run(spec.KindWait, jobSpec)
		polls := 1 + (len(replies)-1)/5 // five lost tries fail a poll
		assert.Equal(t, "satisfied state", ended(receipt), name)
		assert.Equal(t, spec.Spent{Time: receipt.Spent.Time, Polls: polls, Requests: len(replies), Exact: false}, receipt.Spent, name)
	}
}

func TestFailWorkflow(t *testing.T) {
	const source = jobSpec + "fail_workflow: true"
	assert.Equal(t, "satisfied state", ended(newHarness(t, script(done)).run(spec.KindWait, source)))

	h := newHarness(t, script(failed))
	err := h.execute(spec.KindWait, h.input(spec.KindWait, source))
	require.ErrorContains(t, err, `target_failed: ci.test/run ended as "failed"`)
	var receipt spec.Receipt
	require.NoError(t, wire.RecoverReceipt(err, &receipt))
	assert.Equal(t, "target_failed state", ended(receipt))
}

func TestABadSpecFailsTheWorkflowBeforeAnyRequest(t *testing.T) {
	for input, want := range map[string]string{
		`{"url": "https://ci.test", "sucess": ["done"]}`: `sucess: unknown field; did you mean "success"?`,
		`{"url": "https://ci.test", "kind": "watch"}`:    "this must be a wait",
		`"https://ci.test"`:                              "expected fields",
	} {
		h := newHarness(t, script(done))
		var failure *temporal.ApplicationError
		require.ErrorAs(t, h.execute(spec.KindWait, json.RawMessage(input)), &failure)
		assert.Contains(t, failure.Message(), want)
		assert.Equal(t, wire.InvalidError, failure.Type())
		assert.True(t, failure.NonRetryable())
		assert.Empty(t, h.requests)
	}
}

func TestCancelGivesAReceipt(t *testing.T) {
	for name, tc := range map[string]struct {
		second   reply
		requests int
		exact    bool
	}{
		"between polls":    {running, 2, true},
		"during a backoff": {unavailable, 6, false}, // the workflow cannot know how many of 5 tries were made
	} {
		h := newHarness(t, script(running, tc.second))
		h.at(11*time.Second, func() { h.env.CancelWorkflow() })
		receipt := h.run(spec.KindWait, jobSpec+tenSeconds)
		assert.Equal(t, "cancelled requested", ended(receipt), name)
		assert.Equal(t, spec.Spent{Time: spec.Duration(11 * time.Second), Polls: 2, Requests: tc.requests, Exact: tc.exact}, receipt.Spent, name)
		assert.Equal(t, "running", receipt.Last.State, name)
	}
}

func TestWaitStatus(t *testing.T) {
	h := newHarness(t, script(queued, reply{status: 429}.with("Retry-After", "100"), done))
	var status spec.Status
	h.at(time.Minute, func() { status = h.status() })
	h.run(spec.KindWait, jobSpec+tenSeconds)

	require.NotNil(t, status.Last)
	assert.Equal(t, "queued", status.Last.State)
	assert.Equal(t, 2, status.Spent.Requests)
	assert.Equal(t, epoch.Add(time.Hour), status.Deadline)
	assert.Equal(t, epoch.Add(110*time.Second), status.NextPollAt.Round(time.Second))
	assert.Equal(t, "the server's pacing (Retry-After)", status.Held)
	assert.Equal(t, []spec.FailedAttempt{{At: epoch.Add(h.requests[1].at), Attempt: 1, Cause: "HTTP 429", Delay: spec.Duration(100 * time.Second)}}, status.Failures)
	assert.Zero(t, h.status().NextPollAt, "after the end")
}

func TestAThirtyDayWait(t *testing.T) {
	const day = 24 * time.Hour
	h := newHarness(t, func(r request) reply {
		if r.at < 30*day-time.Minute {
			return job([]string{"queued", "running"}[r.index%2])
		}
		return done
	})
	h.runLength = 7 * day
	receipt := h.run(spec.KindWait, jobSpec+"poll: {every: 70m, jitter: 0}\nbudget: {time: 30d}")
	assert.Equal(t, "satisfied state", ended(receipt))
	assert.Equal(t, 30*day-2*time.Second, receipt.Spent.Time.Std().Round(time.Second), "the last look sees it")
	assert.Equal(t, 5, h.runs)
	assert.Equal(t, 619, receipt.Spent.Polls)

	require.Len(t, receipt.Transitions, 500)
	assert.Equal(t, epoch, receipt.Transitions[0].At)
	assert.Equal(t, "done", receipt.Transitions[499].State)
	assert.Equal(t, []string{"119 transitions after the first are left out"}, receipt.Warnings)
}

func TestContinueAsNewChangesNothingThatUsersSee(t *testing.T) {
	run := func(runLength time.Duration) (*harness, spec.Receipt) {
		h := newHarness(t, script(queued, running.with("ETag", `"a"`), unavailable.with("Retry-After", "100"), reply{status: 304}))
		h.runLength = runLength
		return h, h.run(spec.KindWait, jobSpec+tenSeconds+"cost: 0.1\nbudget: {cost: 0.6}")
	}
	whole, want := run(0)
	split, got := run(time.Second)
	assert.Greater(t, split.runs, 6, "also in the middle of each sleep")
	assert.Equal(t, want, got)
	assert.Equal(t, "budget_exhausted cost", ended(got))
	assert.Equal(t, whole.seconds(), split.seconds())
	require.Len(t, split.requests, 6)
	assert.Equal(t, `"a"`, split.requests[5].Header.Get("If-None-Match"))
}

func TestCarriedStateIsVersioned(t *testing.T) {
	input := json.RawMessage(`{"url": "https://ci.test", "poll": {"audit": true}, "budget": {"requests": 8}, "from_a_later_release": 1}`)
	state := func(version int) json.RawMessage {
		return fmt.Appendf(nil, `{"version": %d, "meter": {"seed": "1", "started_at": "2100-01-01T00:00:00Z", "requests": 7}}`, version)
	}
	h := newHarness(t, script(unavailable))
	require.NoError(t, h.execute(spec.KindWait, input, state(1)))
	assert.Len(t, h.requests, 1)
	assert.ErrorContains(t, newHarness(t, script(done)).execute(spec.KindWait, input, state(1000)), "upgrade the worker")
}
