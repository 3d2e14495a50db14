package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/server/common/log/tag"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	// keepObsoleteFor leaves time to look into a run's recent history, and for a client to read how it closed.
	keepObsoleteFor = 3 * 24 * time.Hour
	sweepEvery      = time.Hour
	// deleteEvery leaves SQLite's one connection to the runs that are polling.
	deleteEvery = 200 * time.Millisecond
)

// janitor deletes obsolete runs, so that SQLite reuses their space. Temporal's retention
// cannot do it, because it treats them like the runs that hold a receipt.
type janitor struct {
	temporal workflowservice.WorkflowServiceClient
	keepFor  time.Duration
}

// startJanitor sweeps in the background, at once and then regularly, until the engine stops.
func (e *Engine) startJanitor() error {
	c, err := lazyClient(e.address)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { janitor{c.WorkflowService(), e.keepObsoleteFor}.run(ctx, e.logger) })
	e.onStop(func() error {
		cancel()
		running.Wait()
		c.Close()
		return nil
	})
	return nil
}

func (j janitor) run(ctx context.Context, logger serverLogger) {
	for ; ctx.Err() == nil; _ = times.Sleep(ctx, sweepEvery) {
		if err := j.sweep(ctx); err != nil && ctx.Err() == nil {
			logger.Error("could not delete old runs, and will try again later", tag.Error(err))
		}
	}
}

// sweep asks for each obsolete run to be deleted, which the server does later in a durable task.
// A run that fails does not hold up the others; the first such error is returned.
func (j janitor) sweep(ctx context.Context) (failed error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{Namespace: namespace, Query: obsoleteRuns(time.Now().Add(-j.keepFor))}
	for more := true; more; more = len(request.NextPageToken) > 0 {
		page, err := j.temporal.ListWorkflowExecutions(ctx, request)
		if err != nil {
			return err
		}
		for _, info := range page.GetExecutions() {
			if err := times.Sleep(ctx, deleteEvery); err != nil {
				return err
			}
			failed = cmp.Or(failed, j.deleteRun(ctx, info.GetExecution()))
		}
		request.NextPageToken = page.GetNextPageToken()
	}
	return failed
}

// deleteRun needs the run ID. Without it, Temporal would delete the current run.
func (j janitor) deleteRun(ctx context.Context, run *commonpb.WorkflowExecution) error {
	_, err := j.temporal.DeleteWorkflowExecution(ctx, &workflowservice.DeleteWorkflowExecutionRequest{Namespace: namespace, WorkflowExecution: run})
	if err == nil || errors.As(err, new(*serviceerror.NotFound)) {
		return nil
	}
	return fmt.Errorf("run %s of %q: %w", run.GetRunId(), run.GetWorkflowId(), err)
}

// obsoleteRuns is the query for the runs that nothing reads any more: those that have handed
// their state to a next run, and the internal ones. An open run has no CloseTime, so it never matches.
func obsoleteRuns(closedBefore time.Time) string {
	return fmt.Sprintf("CloseTime < '%s' AND ((WorkflowType IN ('%s') AND ExecutionStatus = 'ContinuedAsNew') OR WorkflowType IN ('%s', '%s'))",
		closedBefore.UTC().Format(time.RFC3339Nano), strings.Join(wire.WorkflowTypes(), "', '"), wire.RosterWorkflow, wire.CountsWorkflow)
}
