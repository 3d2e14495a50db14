package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	failurepb "go.temporal.io/api/failure/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/e2e/chaos/world"
)

// gather joins the API's request log with the sinks, receipts and histories. It kills the workers first, so that none adds to them.
func (r *rig) gather(ctx context.Context) (runs []judge.Run, err error) {
	if err := r.killWorkers(ctx); err != nil {
		return nil, err
	}
	for _, target := range slices.Concat(r.world.Waits, r.world.Watches) {
		run, err := r.withSink(target)
		if err != nil {
			return nil, err
		}
		run.Freezes = r.freezes
		if receipt, err := r.client.Receipt(ctx, run.ID); err == nil {
			run.Receipt = &receipt
		} else {
			r.log.Print(err)
		}
		if run.Crashes, err = r.crashes(ctx, run.ID, ""); err != nil {
			return nil, fmt.Errorf("the history of %s: %w", run.ID, err)
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func (r *rig) withSink(target *world.Target) (run judge.Run, err error) {
	run = target.Evidence()
	sink, err := os.ReadFile(r.sinkPath(target))
	if run.Sink = judge.Interleave(run.Sink, sink); errors.Is(err, fs.ErrNotExist) {
		return run, nil
	}
	return run, err
}

// crashes returns the causes of panics and non-determinism errors in a run's history, and in those of the runs that it continues.
func (r *rig) crashes(ctx context.Context, id, runID string) (causes []string, err error) {
	for events := r.temporal.GetWorkflowHistory(ctx, id, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if errors.As(err, new(*serviceerror.NotFound)) { // it was never started, which its missing receipt reports
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if earlier := event.GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId(); earlier != "" {
			if causes, err = r.crashes(ctx, id, earlier); err != nil {
				return nil, err
			}
		}
		switch failed := event.GetWorkflowTaskFailedEventAttributes(); failed.GetCause() {
		case enums.WORKFLOW_TASK_FAILED_CAUSE_NON_DETERMINISTIC_ERROR, enums.WORKFLOW_TASK_FAILED_CAUSE_WORKFLOW_WORKER_UNHANDLED_FAILURE:
			if failure := failed.GetFailure(); !r.isReplaced(failed.GetIdentity()) && !cameOfAFreeze(failure, event.GetEventTime().AsTime(), r.freezes) {
				causes = append(causes, fmt.Sprintf("%s: %s", failed.GetCause(), failure.GetMessage()))
			}
		}
	}
	return causes, nil
}

// cameOfAFreeze reports whether a workflow task failed only because a process was frozen. A worker cannot fetch history
// from a frozen server, and one that is frozen in the middle of a task wakes to the SDK's deadlock detector.
func cameOfAFreeze(failure *failurepb.Failure, at time.Time, workerFreezes []judge.Freeze) bool {
	if failure.GetStackTrace() == "" && failure.GetMessage() == context.DeadlineExceeded.Error() { // a panic has a stack trace
		return true
	}
	onWaking := func(freeze judge.Freeze) bool { return at.Sub(freeze.To).Abs() < time.Second }
	return strings.Contains(failure.GetMessage(), "TMPRL1101") && slices.ContainsFunc(workerFreezes, onWaking)
}
