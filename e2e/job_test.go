package e2e

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

func ownedJob(url string) spec.Wait {
	wait := jobWait("")
	wait.Submit, wait.Abandon = &spec.Submit{URL: url + "/jobs", PollURL: "$headers.location"}, &spec.Abandon{}
	return wait
}

func accepted(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", "/jobs/7")
	w.WriteHeader(http.StatusAccepted)
}

// runsUntilDeleted answers that the job runs, and passes on the path of a DELETE.
func runsUntilDeleted(deleted chan<- string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if state("running")(w, r); r.Method == http.MethodDelete {
			deleted <- r.URL.Path
		}
	}
}

func TestACancelWaitsForTheSubmitAndThenAbandons(t *testing.T) {
	t.Parallel()
	held, deleted := newGate(), make(chan string, 1)
	s, api := newStage(t).withWorker(pollkeeper.Config{}), newAPI(t, held.before(accepted), runsUntilDeleted(deleted))
	id := s.start(ownedJob(api.url))
	receive(t, held.reached)
	require.NoError(t, s.Cancel(s.ctx, id))
	// This answers once the request has ended, or has outlasted the heartbeat that tells its activity of the cancel.
	_, err := s.PollNow(s.ctx, id)
	require.NoError(t, err)
	held.open()

	receipt := s.result(id)
	requireEnding(t, receipt, spec.Cancelled, spec.ReasonRequested)
	assert.Equal(t, &spec.Job{URL: api.url + "/jobs/7", Abandoned: true}, receipt.Job)
	assert.Equal(t, "/jobs/7", receive(t, deleted))
	assert.Equal(t, spec.Spent{Time: receipt.Spent.Time, Requests: 3, Exact: true}, receipt.Spent)
}

func TestASubmitThatFoundNoServerIsSentAgain(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	wait := ownedJob("http://127.0.0.1:" + unusedPorts(t, 1)[0])
	wait.Budget.Requests = 5
	receipt := s.result(s.start(wait))
	requireEnding(t, receipt, spec.BudgetExhausted, spec.ReasonRequests)
	assert.Equal(t, 3, receipt.Spent.Requests)
	assert.Contains(t, receipt.Message, "started no job")
	assert.Empty(t, receipt.Warnings)
}

func TestAGroupThatFailsAbandonsTheRest(t *testing.T) {
	t.Parallel()
	held, deleted := newGate(), make(chan string, 1)
	s := newStage(t).withWorker(pollkeeper.Config{})
	bad, slow := newAPI(t, accepted, held.before(state("failed"))), newAPI(t, accepted, runsUntilDeleted(deleted))
	id := s.start(spec.Group{Waits: map[string]spec.Wait{"bad": ownedJob(bad.url), "slow": ownedJob(slow.url)}})
	s.until(id, func(status spec.Status) bool { return status.Members["slow"].Job != nil })
	held.open()

	receipt := s.result(id)
	requireEnding(t, receipt, spec.TargetFailed, spec.ReasonState)
	assert.Equal(t, "/jobs/7", receive(t, deleted))
	assert.True(t, receipt.Members["slow"].Job.Abandoned)
	assert.False(t, receipt.Members["bad"].Job.Abandoned)
}

func TestAnUpdateKeepsTheJob(t *testing.T) {
	t.Parallel()
	s, api := newStage(t).withWorker(pollkeeper.Config{}), newAPI(t, accepted, state("shipped"))
	wait := ownedJob(api.url)
	wait.Output = ".status"
	id := s.start(wait)
	s.until(id, observed)
	for _, patch := range []string{`{"submit": {"body": "1"}}`, `{"abandon": null}`, `{"url": "` + api.url + `"}`} {
		_, err := s.Patch(s.ctx, id, json.RawMessage(patch))
		assert.ErrorIs(t, err, pollkeeper.ErrInvalid, patch)
	}
	_, err := s.Patch(s.ctx, id, json.RawMessage(`{"submit": {"url": "`+wait.Submit.URL+`"}, "success": ["shipped"]}`))
	require.NoError(t, err)
	receipt := s.result(id)
	requireEnding(t, receipt, spec.Satisfied, spec.ReasonState)
	assert.Equal(t, api.url+"/jobs/7", receipt.Job.URL)
	assert.JSONEq(t, `"shipped"`, string(receipt.Output))
}
