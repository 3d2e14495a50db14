package activities

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// holdingPage redirects with a 301, then with a 302, to a page that reads as done.
func holdingPage(t *testing.T, retryAfter string) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			w.Header().Set("Retry-After", retryAfter)
			http.Redirect(w, r, "/job", http.StatusMovedPermanently)
		case "/job":
			w.Header().Set("Retry-After", retryAfter)
			http.Redirect(w, r, "/soon", http.StatusFound)
		default:
			_, _ = io.WriteString(w, `{"status": "done"}`)
		}
	})
}

func TestARedirectThatStatusesNamesIsJudged(t *testing.T) {
	try, task := workerWith(t, Config{}), waitFor(holdingPage(t, ""))
	task.Spec.Classify = `if $status == 302 then "failure" else null end`
	assert.Equal(t, 200, try(task).Status, "classify stops no redirect")

	task.Spec.Statuses = map[int]spec.Action{302: spec.ActionPending}
	assert.Equal(t, spec.ClassFailure, try(task).Reading.Class, "but it is asked first about one that is named")

	task.Spec.Classify = ""
	assert.Equal(t, spec.ClassPending, try(task).Reading.Class)

	task.Request.Phase = wait.PhaseResult
	assert.Equal(t, 200, try(task).Status, "a result is fetched by the default rules")
}

func TestProbeJudgesRedirectsByEachSpecsOwnRules(t *testing.T) {
	api := holdingPage(t, "")
	report := func(source string) (r probe.Report) {
		parsed, err := spec.Parse([]byte(source))
		require.NoError(t, err)
		encoded, err := Probe(t.Context(), Config{}, parsed)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(encoded, &r))
		return r
	}
	group := report(fmt.Sprintf("kind: group\nwaits:\n  b: {url: %[1]s}\n  c: {url: %[1]s, statuses: {301: pending}}\n  a: {url: %[1]s, statuses: {302: pending}}", api))
	for name, status := range map[string]int{"a": 302, "b": 200, "c": 301} {
		assert.Equal(t, status, group.Members[name].HTTPStatus, name)
	}
	watch := report("kind: watch\nstatuses: {302: retry}\nurl: " + api)
	assert.Equal(t, 302, watch.HTTPStatus)
	assert.Equal(t, spec.ActionRetry, watch.Verdict)
}

func TestLongPausesOfRedirectsGoThroughTheMeter(t *testing.T) {
	env := new(testsuite.WorkflowTestSuite).NewTestActivityEnvironment()
	require.NoError(t, Register(env, Config{}))
	task, now := waitFor(holdingPage(t, "600")), time.Now()
	task.Spec.Budget.Time = spec.Duration(24 * time.Hour)
	e, spend := new(task.Spec.WithDefaults().Endpoint), meter.Meter{StartedAt: now}

	for poll := 1; poll <= 2; poll++ { // each poll pauses anew
		start := now
		for _, want := range []meter.Result{meter.Deferred, meter.Deferred, meter.Answered} {
			value, err := env.ExecuteActivity(wire.PollActivity, wire.PollInput{Task: run.Task{Wait: task}, Now: now, Meter: spend, Tries: 1})
			require.NoError(t, err)
			var result wire.PollResult
			require.NoError(t, value.Get(&result))
			require.Equal(t, want, result.Result)
			assert.Zero(t, spend.Record(e, result.Attempt, now), "a pause is no failure")
			due, ending := spend.Next(spec.KindWait, e, now)
			require.Nil(t, ending)
			now = times.Latest(now, due)
		}
		assert.Equal(t, 20*time.Minute, now.Sub(start))
		assert.Equal(t, poll, spend.Polls)
		assert.Equal(t, 3*poll, spend.Requests)
		spend.EndPoll(e, false, now)
	}
}
