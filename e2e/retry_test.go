package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestRetriesAreTemporalsAndCountedExactly(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	job := newAPI(t, code(503), code(500), code(408), state("done"))
	wait := jobWait(job.url)
	wait.Cost = 0.1

	receipt := s.result(s.start(wait))

	requireEnding(t, receipt, spec.Satisfied, spec.ReasonState)
	assert.Equal(t, 4, job.requests())
	assert.Equal(t, spec.Spent{Time: receipt.Spent.Time, Polls: 1, Requests: 4, Cost: 0.4, Exact: true}, receipt.Spent)
	var attempts []int32
	for _, event := range s.history(receipt.ID) {
		if started := event.GetActivityTaskStartedEventAttributes(); started != nil {
			attempts = append(attempts, started.GetAttempt())
		}
	}
	assert.Equal(t, []int32{4}, attempts, "one activity, which the server tried four times")
}

func TestRetriesStopAtEachLimit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		limit           func(*spec.Wait)
		outcome         spec.Outcome
		reason          spec.Reason
		polls, requests int
	}{
		{func(w *spec.Wait) { w.Budget.Requests = 4 }, spec.BudgetExhausted, spec.ReasonRequests, 2, 4},
		{func(w *spec.Wait) { w.Cost, w.Budget.Cost = 0.1, 0.2 }, spec.BudgetExhausted, spec.ReasonCost, 1, 2},
		{func(w *spec.Wait) { w.Budget.Polls = 1 }, spec.BudgetExhausted, spec.ReasonPolls, 1, 3},
		{func(w *spec.Wait) { w.Retry.GiveUpAfter = 2 }, spec.ObservationError, spec.ReasonUnreachable, 2, 6},
	} {
		t.Run(string(c.reason), func(t *testing.T) {
			t.Parallel()
			s := newStage(t).withWorker(pollkeeper.Config{})
			job := newAPI(t, code(503))
			wait := jobWait(job.url)
			wait.Retry.Attempts = 3
			c.limit(&wait)

			receipt := s.result(s.start(wait))

			requireEnding(t, receipt, c.outcome, c.reason)
			assert.Equal(t, c.requests, job.requests())
			assert.Equal(t, c.requests, receipt.Spent.Requests)
			assert.Equal(t, c.polls, receipt.Spent.Polls)
			assert.True(t, receipt.Spent.Exact)
			assert.Contains(t, receipt.Message, "503")
		})
	}
}

func TestCancelDuringARequestAbandonsIt(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	gate := newGate()
	job := newAPI(t, state("running"), gate.before(state("done")))
	id := s.start(jobWait(job.url))
	receive(t, gate.reached)

	receipt := s.cancel(id)

	requireEnding(t, receipt, spec.Cancelled, spec.ReasonRequested)
	receive(t, gate.abandoned)
	assert.Equal(t, 2, job.requests())
	assert.Equal(t, 2, receipt.Spent.Requests)
	assert.Equal(t, "running", receipt.Last.State)
}

func TestCancelDuringBackoff(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	job := newAPI(t, code(503), state("done"))
	wait := jobWait(job.url)
	wait.Retry = spec.Retry{Initial: spec.Duration(10 * time.Minute)}
	id := s.start(wait)
	status := s.until(id, func(status spec.Status) bool { return len(status.Failures) > 0 })
	assert.Contains(t, status.Held, "503")

	receipt := s.cancel(id)

	requireEnding(t, receipt, spec.Cancelled, spec.ReasonRequested)
	assert.Equal(t, 1, job.requests())
	assert.Equal(t, 1, receipt.Spent.Requests)
}

// assertCovers checks a count that may be an upper bound.
func assertCovers(t *testing.T, spent spec.Spent, made, budget int) {
	t.Helper()
	assert.GreaterOrEqual(t, spent.Requests, made, "every request is charged")
	assert.LessOrEqual(t, spent.Requests, budget)
	if spent.Exact {
		assert.Equal(t, made, spent.Requests, "the receipt calls its count exact")
	}
}
