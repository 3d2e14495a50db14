package activities

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func waitFor(url string) *run.WaitTask {
	task := &run.WaitTask{}
	task.Spec.URL, task.Request.URL, task.Spec.State, task.Spec.Output = url, url, ".status", "."
	return task
}

// workerWith returns a function that makes one try on the same worker each time.
func workerWith(t *testing.T, config Config) func(*run.WaitTask) run.Reply {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestActivityEnvironment()
	require.NoError(t, Register(env, config))
	return func(task *run.WaitTask) run.Reply {
		now := time.Now()
		value, err := env.ExecuteActivity(wire.PollActivity, wire.PollInput{Task: run.Task{Wait: task}, Now: now, Meter: meter.Meter{StartedAt: now}, Tries: 1})
		require.NoError(t, err)
		var result wire.PollResult
		require.NoError(t, value.Get(&result))
		return result.Reply
	}
}

func TestAnOpenBreakerSpendsNothingAndCountsAsFailing(t *testing.T) {
	statuses := make(chan int, 4)
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(<-statuses) })
	try := workerWith(t, Config{Origins: map[string]Origin{api + "/": {Breaker: &Breaker{Failures: 2}}}})
	for _, status := range []int{503, 429, 503, 503} {
		statuses <- status
		require.Equal(t, meter.Failed, try(waitFor(api)).Result)
	}
	var spend meter.Meter
	now := time.Now()
	spend.Record(&spec.Endpoint{}, try(waitFor(api)).Attempt, now)
	assert.Contains(t, spend.Failing, "circuit breaker")
	assert.Equal(t, now, spend.FailingSince)
	assert.Zero(t, spend.Requests+spend.Tries+spend.Polls)
}

func TestARefusalsPauseHoldsOthers(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	try := workerWith(t, Config{Credentials: map[string]Credential{"ci": {Origins: []string{api}, Bearer: new(secretOf("s"))}}})
	try(waitFor(api + "/1"))
	second := waitFor(api + "/2")
	held := try(second)
	assert.Equal(t, meter.Deferred, held.Result)
	assert.Positive(t, held.Pause)
	second.Spec.Credential = "ci"
	assert.Equal(t, 429, try(second).Status)
}

func TestWhichPausesAreShared(t *testing.T) {
	for _, c := range []struct {
		status  int
		headers map[string]string
		want    time.Duration
	}{
		{503, map[string]string{"retry-after": "5", "x-poll-interval": "60"}, 5 * time.Second},
		{202, map[string]string{"retry-after": "5"}, 0},
		{200, map[string]string{"retry-after": "90", "ratelimit-remaining": "0", "ratelimit-reset": "7"}, 7 * time.Second},
		{200, map[string]string{"ratelimit-remaining": "1", "ratelimit-reset": "7"}, 0},
	} {
		assert.Equal(t, c.want, sharedPause(source.Response{Status: c.status, Headers: c.headers}, time.Now()).For, c)
	}
}

func TestOAuth2(t *testing.T) {
	tokens := make(chan string, 2)
	tokens <- "first-token"
	tokens <- "second-token"
	issuer := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "jobs", r.PostFormValue("audience"))
		_, _ = fmt.Fprintf(w, "access_token=%s", <-tokens)
	})
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer second-token" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = fmt.Fprintf(w, `{"status": %q}`, r.Header.Get("Authorization"))
	})
	client := &OAuth2Credential{TokenURL: issuer, ClientID: "c", Params: map[string]string{"audience": "jobs"}, Secret: secretOf("s")}
	config := Config{Credentials: map[string]Credential{"o": {Origins: []string{api}, OAuth2: client}}}
	task := waitFor(api)
	task.Spec.Credential = "o"
	try := workerWith(t, config)
	assert.Equal(t, meter.Stale, try(task).Result)
	assert.Equal(t, "Bearer REDACTED", try(task).Reading.State)

	client.TokenURL = serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	down := workerWith(t, config)(task)
	assert.Equal(t, meter.Failed, down.Result)
	assert.True(t, down.Unsent)

	config.Network.Deny = []string{"127.0.0.0/8"}
	denied := workerWith(t, config)(task)
	assert.Equal(t, meter.Fatal, denied.Result)
	assert.Contains(t, denied.Cause, "token endpoint")
}
