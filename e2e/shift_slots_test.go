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

// testFullWorker starts one more quiet wait than the worker should take shifts for.
func testFullWorker(config pollkeeper.Config, slots, shifts int) func(*testing.T) {
	return func(t *testing.T) {
		s := newShiftStage(t, shared.temporal)
		s.serve(config, worker.Options{MaxConcurrentActivityExecutionSize: slots}, func(w worker.Worker) {
			w.RegisterWorkflow(hostErrand)
			w.RegisterActivity(hostActivity)
		})
		jobs, last := map[string]*api{}, ""
		for i := range shifts + 1 {
			job := newAPI(t, state("running"))
			wait := jobWait(job.url)
			wait.Poll.Every *= 3 // no shift may end by itself within the test's patience
			last = s.start(wait)
			if jobs[last] = job; i < shifts {
				s.awaitShift(last, job)
			}
		}

		s.morePolls(jobs[last], 6)
		require.GreaterOrEqual(t, s.scheduled(last, wire.PollActivity), 6, "timers serve the wait that was declined")
		host, err := s.temporal.ExecuteWorkflow(s.ctx, client.StartWorkflowOptions{TaskQueue: s.queue}, hostErrand)
		require.NoError(t, err)
		require.NoError(t, host.Get(s.ctx, nil))

		_, err = s.HandOff(s.ctx, last) // which lets a request in flight finish
		require.NoError(t, err)
		assertExact(t, s.result(last).Spent, jobs[last])
		s.replayRuns(last)
		delete(jobs, last)
		for id, job := range jobs {
			assert.Equal(t, 1, s.scheduled(id, wire.ShiftActivity), "the others kept their shifts")
			assertExact(t, s.cancel(id).Spent, job)
		}
	}
}
