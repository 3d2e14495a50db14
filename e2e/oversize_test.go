package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

func TestTheEngineRefusesAnUpdateThatNoWorkerCouldAnswer(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	id := s.start(idleWatch(s.queue, newAPI(t, body(`{"items": []}`)).url))

	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	var refusal error
	once := func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		err := invoke(ctx, method, request, reply, conn, options...)
		if strings.HasSuffix(method, "/UpdateWorkflowExecution") && refusal == nil {
			refusal = err
			cancel() // or else the SDK would keep retrying
		}
		return err
	}
	sender := dial(t, client.Options{
		HostPort: shared.address, ConnectionOptions: client.ConnectionOptions{DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(once)}},
	})
	require.Error(t, sendAsTyped(ctx, sender, id, wire.PushUpdate, markup("big", 2_300_000)))
	require.ErrorContains(t, refusal, "size")
	_, err := s.Push(s.ctx, id, markup("next", 590_000))
	require.NoError(t, err)

	assert.Equal(t, []string{"next"}, keysOf(s.inbox(id)))
	for _, event := range s.history(id) {
		assert.Nil(t, event.GetWorkflowTaskFailedEventAttributes())
	}
}
