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
			pending, err := pendingShift(ctx, temporal, namespace, roster, id)
			if pending != nil {
				pending.Result = wire.ShiftResult{LostAt: lostAt}
				err = temporal.CompleteActivityByIDWithOptions(ctx, *pending)
			}
			if isOver(err) {
				return nil
			}
			return err
		})
	}
	return calls.Wait()
}

// pendingShift returns how to complete the shift that a run has on a roster, or nil if it has none there.
func pendingShift(ctx context.Context, temporal client.Client, namespace, roster, id string) (*client.CompleteActivityByIDOptions, error) {
	described, err := temporal.DescribeWorkflowExecution(ctx, id, "")
	info := described.GetWorkflowExecutionInfo()
	for _, pending := range described.GetPendingActivities() {
		if wire.RosterOf(pending.GetActivityId()) == roster {
			return &client.CompleteActivityByIDOptions{
				Namespace: namespace, WorkflowID: id, RunID: info.GetExecution().GetRunId(), ActivityID: pending.GetActivityId(),
				WorkflowType: info.GetType().GetName(), ActivityType: wire.ShiftActivity, TaskQueue: pending.GetActivityOptions().GetTaskQueue().GetName(),
			}, nil
		}
	}
	return nil, err
}
