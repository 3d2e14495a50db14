package e2e

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

func hostActivity(context.Context) error { return nil }

func hostErrand(ctx workflow.Context) error {
	return workflow.ExecuteActivity(workflow.WithStartToCloseTimeout(ctx, patience), hostActivity).Get(ctx, nil)
}

func testNoSlot(t *testing.T) {
	const slots, waits = 2, 8
	s := newShiftStage(t, shared.temporal)
	s.serve(pollkeeper.Config{}, worker.Options{MaxConcurrentActivityExecutionSize: slots}, func(w worker.Worker) {
		w.RegisterWorkflow(hostErrand)
		w.RegisterActivity(hostActivity)
	})
	jobs := map[string]*api{}
	for range waits {
		id, job := s.quietWait()
		jobs[id] = job
	}

	host, err := s.temporal.ExecuteWorkflow(s.ctx, client.StartWorkflowOptions{TaskQueue: s.queue}, hostErrand)
	require.NoError(t, err)
	require.NoError(t, host.Get(s.ctx, nil))

	for id, job := range jobs {
		assert.True(t, s.inShift(id))
		assert.Equal(t, 1, s.scheduled(id, wire.ShiftActivity), "it kept its first shift")
		assertExact(t, s.cancel(id).Spent, job)
	}
}

// testFullWorker starts one more quiet wait than the worker should take shifts for.
func testFullWorker(maxShifts int) func(*testing.T) {
	return func(t *testing.T) {
		s := newShiftStage(t, shared.temporal)
		s.serve(pollkeeper.Config{MaxShifts: maxShifts}, worker.Options{})
		jobs := map[string]*api{}
		for range maxShifts {
			id, job := s.quietWait()
			jobs[id] = job
		}

		extra := newAPI(t, state("running"))
		last := s.start(jobWait(extra.url))
		s.morePolls(extra, 6)
		assert.GreaterOrEqual(t, s.scheduled(last, wire.PollActivity), 6, "timers serve the wait that was declined")
		assert.Zero(t, s.scheduled(last, wire.ShiftActivity))

		_, err := s.HandOff(s.ctx, last) // which lets a request in flight finish
		require.NoError(t, err)
		assertExact(t, s.result(last).Spent, extra)
		s.replayRuns(last)
		for id, job := range jobs {
			assert.Equal(t, 1, s.scheduled(id, wire.ShiftActivity), "the others kept their shifts")
			assertExact(t, s.cancel(id).Spent, job)
		}
	}
}
