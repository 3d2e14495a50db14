package shift

import (
	"context"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// sendHeartbeat records a roster's heartbeat without the host's data converter. The roster's workflow gets the last
// one inside a timeout error, which the SDK does not decode with that converter. A heartbeat holds only a time and
// workflow IDs, which no codec hides from Temporal anyway.
func sendHeartbeat(ctx context.Context, c client.Client, info activity.Info, heartbeat wire.RosterHeartbeat) error {
	details, err := converter.GetDefaultDataConverter().ToPayloads(heartbeat)
	if err != nil {
		return err
	}
	answer, err := c.WorkflowService().RecordActivityTaskHeartbeat(ctx, &workflowservice.RecordActivityTaskHeartbeatRequest{
		Namespace: info.Namespace, TaskToken: info.TaskToken, Details: details,
	})
	if answer.GetCancelRequested() || answer.GetActivityPaused() || answer.GetActivityReset() {
		return temporal.NewCanceledError()
	}
	return err
}

// LastHeartbeat returns the last heartbeat of a roster that has timed out. It reads the
// failure as Temporal sent it, because the host's failure converter may have a codec.
func LastHeartbeat(timeout *temporal.TimeoutError) (last wire.RosterHeartbeat, err error) {
	details := temporal.GetDefaultFailureConverter().ErrorToFailure(timeout).GetTimeoutFailureInfo().GetLastHeartbeatDetails()
	err = converter.GetDefaultDataConverter().FromPayloads(details, &last)
	return last, err
}
