package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// serveHost serves a host's workflow under the name Host, and returns a function that starts it under the stage's name.
func (s shiftStage) serveHost(config pollkeeper.Config, host any) (start func(args ...any) client.WorkflowRun) {
	s.serve(config, worker.Options{}, func(w worker.Worker) { w.RegisterWorkflowWithOptions(host, workflow.RegisterOptions{Name: "Host"}) })
	return func(args ...any) client.WorkflowRun {
		run, err := s.temporal.ExecuteWorkflow(s.ctx, client.StartWorkflowOptions{ID: s.queue + "-host", TaskQueue: s.queue}, "Host", args...)
		require.NoError(s.t, err)
		return run
	}
}

// awaitShown waits until a host answers the query "shown" with that text.
func (s shiftStage) awaitShown(host client.WorkflowRun, want string) {
	s.t.Helper()
	s.eventually("the host shows "+want, func() bool {
		var shown string
		answer, err := s.temporal.QueryWorkflow(s.ctx, host.GetID(), "", "shown")
		return err == nil && answer.Get(&shown) == nil && shown == want
	})
}

func TestAHostHearsOfProgressThatAShiftSees(t *testing.T) {
	t.Parallel()
	s, _ := newBoundStage(t)
	var percent atomic.Int64
	job := newAPI(t, func(w http.ResponseWriter, r *http.Request) {
		now := percent.Load()
		body(fmt.Sprintf(`{"status": %q, "percent": %d}`, map[bool]string{false: "running", true: "done"}[now == 100], now))(w, r)
	})
	wait := jobWait(job.url)
	wait.ID, wait.Progress, wait.Output = s.queue, ".percent", ".percent"
	host := s.serveHost(pollkeeper.Config{}, func(ctx workflow.Context) (int, error) {
		shown, future := "", pollkeeper.Start[int](ctx, wait)
		if err := workflow.SetQueryHandler(ctx, "shown", func() (string, error) { return shown, nil }); err != nil {
			return 0, err
		}
		workflow.GetSignalChannel(ctx, "follow").Receive(ctx, nil)
		for seen := (spec.Observation{}); future.Changes().Receive(ctx, &seen); {
			shown += fmt.Sprintf("%s %s, ", seen.State, seen.Progress)
		}
		output, _, err := future.Get(ctx)
		return output, err
	})()

	s.eventually("a first request", func() bool { return job.requests() > 0 })
	s.awaitShift(wait.ID, job)
	require.NoError(t, s.temporal.SignalWorkflow(s.ctx, host.GetID(), "", "follow", nil))
	s.awaitShown(host, "running 0, ")
	s.awaitShift(wait.ID, job)
	percent.Store(50)
	s.awaitShown(host, "running 0, running 50, ")
	percent.Store(100)

	var output int
	require.NoError(t, host.Get(s.ctx, &output))
	assert.Equal(t, 100, output)
	s.awaitShown(host, "running 0, running 50, done 100, ")
	s.assertEncoded(host.GetID())
}

func TestAFutureThatIsCancelledAtOnceGivesAReceipt(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	wait := jobWait(newAPI(t, state("running")).url)
	host := s.serveHost(pollkeeper.Config{}, func(ctx workflow.Context) (receipt spec.Receipt, _ error) {
		future := pollkeeper.Start[build](ctx, wait)
		future.Cancel()
		workflow.NewSelector(ctx).AddFuture(future.Ready(), func(workflow.Future) { _, receipt, _ = future.Get(ctx) }).Select(ctx)
		return receipt, nil
	})()

	var receipt spec.Receipt
	require.NoError(t, host.Get(s.ctx, &receipt))
	requireEnding(t, receipt, spec.Cancelled, spec.ReasonRequested)
}

func TestAwaitGroupGivesEveryReceiptWithItsError(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	group := spec.Group{Waits: map[string]spec.Wait{"slow": jobWait(newAPI(t, state("running")).url), "bad": jobWait(newAPI(t, state("failed")).url)}}
	host := s.serveHost(pollkeeper.Config{}, func(ctx workflow.Context) (string, error) {
		receipt, err := pollkeeper.AwaitGroup(ctx, group)
		return fmt.Sprintf("%T, %s, %s", err, receipt.Members["bad"].Outcome, receipt.Members["slow"].Outcome), nil
	})()

	var got string
	require.NoError(t, host.Get(s.ctx, &got))
	assert.Equal(t, "*pollkeeper.OutcomeError, target_failed, cancelled", got)
}

// awaitOfRelease1 issues the command that Await did in release 1.
func awaitOfRelease1(ctx workflow.Context, wait spec.Wait) (awaited, error) {
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: wait.ID, WaitForCancellation: true, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	})
	return awaited{}, workflow.ExecuteChildWorkflow(ctx, wire.WaitWorkflow, wait).Get(ctx, nil)
}

func TestAwaitReplaysAHostOfRelease1(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	host := s.serveHost(pollkeeper.Config{}, awaitOfRelease1)(jobWait(newAPI(t, state("running"), state("done")).url))
	require.NoError(t, host.Get(s.ctx, nil))

	s.replayRuns(host.GetID(), hostWorkflow)
}
