package engine

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/server/api/matchingservice/v1"
	"google.golang.org/grpc"
)

// deadWorker never takes a command.
type deadWorker struct {
	matchingClient
	offered func()
}

func (d deadWorker) DispatchNexusTask(ctx context.Context, _ *matchingservice.DispatchNexusTaskRequest, _ ...grpc.CallOption) (*matchingservice.DispatchNexusTaskResponse, error) {
	d.offered()
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestStoppingEndsACommandToADeadWorker(t *testing.T) {
	stopping, beginStop := context.WithCancel(t.Context())
	defer beginStop()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	_, err := stoppableMatching{deadWorker{offered: beginStop}, stopping}.DispatchNexusTask(ctx, nil)

	require.ErrorIs(t, err, context.Canceled)
}
