package e2e

import (
	"context"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"

	"github.com/pollkeeper/pollkeeper/spec"
)

// claimBacklog makes every workflow task say that many more are waiting, as they are for an overloaded worker.
func claimBacklog(ctx context.Context, request any, _ *grpc.UnaryServerInfo, forward grpc.UnaryHandler) (any, error) {
	response, err := forward(ctx, request)
	if task, isTask := response.(*workflowservice.PollWorkflowTaskQueueResponse); isTask && err == nil {
		task.BacklogCountHint = 1000
	}
	return response, err
}

func TestAWorkerStartsNewRunsWhileItsCachedRunsHaveABacklog(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	launch(t, "worker", "--address", relayTemporal(t, claimBacklog), "--task-queue", s.queue)

	// A worker that prefers its cached runs still takes a few new ones each minute, when a long poll ends empty.
	// So there are more runs here than it could finish before the test gives up.
	job := newAPI(t, state("done"))
	for range 60 {
		requireEnding(t, s.result(s.start(jobWait(job.url))), spec.Satisfied, spec.ReasonState)
	}
}
