package shift

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// EndLost is the activity that completes the shifts that these runs have on a lost roster, whose lease ran out at lostAt.
func EndLost(ctx context.Context, roster string, runs []string, lostAt time.Time) error {
	temporal, namespace := activity.GetClient(ctx), activity.GetInfo(ctx).Namespace
	var calls errgroup.Group
	calls.SetLimit(maxReports)
	for _, id := range runs {
		calls.Go(func() error {
			if err := endLost(ctx, temporal, namespace, roster, id, lostAt); !isOver(err) {
				return err
			}
			return nil
		})
	}
	return calls.Wait()
}

func endLost(ctx context.Context, temporal client.Client, namespace, roster, id string, lostAt time.Time) error {
	described, err := temporal.DescribeWorkflowExecution(ctx, id, "")
	info := described.GetWorkflowExecutionInfo()
	for _, pending := range described.GetPendingActivities() {
		if wire.RosterOf(pending.GetActivityId()) == roster {
			err = temporal.CompleteActivityByIDWithOptions(ctx, client.CompleteActivityByIDOptions{
				Namespace: namespace, WorkflowID: id, RunID: info.GetExecution().GetRunId(), ActivityID: pending.GetActivityId(),
				WorkflowType: info.GetType().GetName(), ActivityType: wire.ShiftActivity, TaskQueue: pending.GetActivityOptions().GetTaskQueue().GetName(),
				Result: wire.ShiftResult{LostAt: lostAt},
			})
		}
	}
	return err
}
