package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestARunningIDIsAttachedToOnlyWithTheSameSpec(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	job := newAPI(t, state("running"))
	wait := idleWait(job.url)
	wait.ID = s.queue
	other := wait
	other.Success = []string{"running"}
	s.until(s.start(wait), observed)

	again, err := s.Start(s.ctx, wait, pollkeeper.StartOptions{})
	require.NoError(t, err)
	assert.Equal(t, pollkeeper.Started{ID: wait.ID, Attached: true}, again)
	_, err = s.Start(s.ctx, other, pollkeeper.StartOptions{})
	require.ErrorIs(t, err, pollkeeper.ErrConflict)

	requireEnding(t, s.cancel(wait.ID), spec.Cancelled, spec.ReasonRequested)
	assert.Equal(t, 1, job.requests())
	requireEnding(t, s.result(s.start(other)), spec.Satisfied, spec.ReasonState)
}

func TestListSelectsByLabelAndByEnd(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	ours := map[string]string{"test": s.queue}
	start := func(name, status string, labels map[string]string) string {
		wait := idleWait(newAPI(t, state(status)).url)
		wait.ID, wait.Labels = s.queue+name, labels
		return s.start(wait)
	}
	running, ended := start("-a", "queued", ours), start("-b", "failed", ours)
	s.until(start("-c", "queued", map[string]string{"test": "another"}), observed)
	s.result(ended)

	type line struct {
		id, state string
		running   bool
		outcome   spec.Outcome
	}
	lists := func(options pollkeeper.ListOptions, want ...line) {
		assert.EventuallyWithT(t, func(c *assert.CollectT) { // Temporal's visibility store lags
			summaries, err := s.List(s.ctx, options)
			require.NoError(c, err)
			var got []line
			for _, summary := range summaries {
				got = append(got, line{summary.ID, summary.State, summary.Running, summary.Outcome})
			}
			assert.Equal(c, want, got)
		}, patience, 50*time.Millisecond)
	}
	lists(pollkeeper.ListOptions{Labels: ours}, line{running, "queued", true, ""})
	lists(pollkeeper.ListOptions{Labels: ours, IncludeEnded: true},
		line{running, "queued", true, ""}, line{ended, "failed", false, spec.TargetFailed})
}

func TestStatusBeforeAndAfterTheEnd(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	wait := idleWait(newAPI(t, body(`{"status": "running", "percent": 40}`)).url)
	wait.Progress = ".percent"
	id := s.start(wait)
	s.until(id, observed)

	status, err := s.Status(s.ctx, id)
	require.NoError(t, err)
	assert.Equal(t, spec.ClassPending, status.Last.Class)
	assert.JSONEq(t, "40", string(status.Last.Progress))
	assert.Equal(t, 1, status.Spent.Requests)
	assert.WithinDuration(t, status.StartedAt.Add(time.Hour), status.Deadline, 0)
	assert.WithinDuration(t, status.Last.At.Add(10*time.Minute), status.NextPollAt, time.Minute)
	assert.Nil(t, status.Receipt)
	_, err = s.Receipt(s.ctx, id)
	require.ErrorIs(t, err, pollkeeper.ErrRunning)

	receipt := s.cancel(id)
	status, err = s.Status(s.ctx, id)
	require.NoError(t, err)
	assert.Equal(t, &receipt, status.Receipt)
	assert.Zero(t, status.NextPollAt)

	_, err = s.Status(s.ctx, id+"-misspelt")
	assert.ErrorIs(t, err, pollkeeper.ErrNotFound)
}

func TestFollowShowsChangesAndEndsWithTheReceipt(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	gate := newGate()
	id := s.start(jobWait(newAPI(t, state("queued"), state("running"), gate.before(state("done"))).url))
	served, err := s.HasWorker(s.ctx)
	require.NoError(t, err)
	require.False(t, served)

	statuses := make(chan spec.Status)
	go func() {
		defer close(statuses)
		for status, err := range s.Follow(s.ctx, id) {
			assert.NoError(t, err)
			statuses <- status
		}
	}()
	s.withWorker(pollkeeper.Config{})

	var last spec.Status
	opened := false
	for last = range statuses {
		if !opened && observed(last) && last.Last.State == "running" {
			gate.open() // so the job ends only once Follow has shown it running
			opened = true
		}
	}
	require.NotNil(t, last.Receipt)
	requireEnding(t, *last.Receipt, spec.Satisfied, spec.ReasonState)
	assert.Equal(t, []string{"queued", "running", "done"}, statesOf(last.Transitions))
}
