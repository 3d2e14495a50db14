package e2e

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	querypb "go.temporal.io/api/query/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// pausingServer answers as a server that has paused every workflow. The engine does not enable that feature.
type pausingServer struct {
	paused  atomic.Bool
	awaited chan struct{} // a wait for the end was broken off
}

func (p *pausingServer) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if !p.paused.Load() {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	switch reply := reply.(type) {
	case *workflowservice.QueryWorkflowResponse:
		reply.QueryRejected = &querypb.QueryRejected{Status: enums.WORKFLOW_EXECUTION_STATUS_PAUSED}
		return nil
	case *workflowservice.GetWorkflowExecutionHistoryResponse:
		reply.History = &history.History{Events: []*history.HistoryEvent{{EventType: enums.EVENT_TYPE_WORKFLOW_EXECUTION_PAUSED}}}
		select {
		case p.awaited <- struct{}{}:
		default:
		}
		return nil
	}
	err := invoke(ctx, method, request, reply, conn, options...)
	if described, ok := reply.(*workflowservice.DescribeWorkflowExecutionResponse); ok && err == nil {
		described.WorkflowExecutionInfo.Status = enums.WORKFLOW_EXECUTION_STATUS_PAUSED
	}
	return err
}

func TestAWorkflowThatTemporalHasPausedIsRunning(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	server := &pausingServer{awaited: make(chan struct{}, 1)}
	temporal := dial(t, client.Options{
		HostPort:          shared.address,
		ConnectionOptions: client.ConnectionOptions{DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(server.intercept)}},
	})
	s.Client = pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{TaskQueue: s.queue})
	watch := idleWatch(s.queue, newAPI(t, body(`{"items": []}`)).url)
	id := s.start(watch)
	server.paused.Store(true)
	ended := make(chan error, 1)
	go func() {
		_, err := s.Result(s.ctx, id)
		ended <- err
	}()
	receive(t, server.awaited)

	status, err := s.Status(s.ctx, id)
	require.NoError(t, err)
	assert.Contains(t, status.Held, "paused in Temporal")
	assert.Nil(t, s.until(id, func(status spec.Status) bool { return status.Paused }).Receipt)
	_, err = s.Receipt(s.ctx, id)
	assert.ErrorIs(t, err, pollkeeper.ErrRunning)
	_, err = s.Inbox(s.ctx, id)
	assert.ErrorContains(t, err, "paused in Temporal")
	started, err := s.Start(s.ctx, watch, pollkeeper.StartOptions{})
	require.NoError(t, err)
	assert.True(t, started.Attached)
	steps, err := s.Apply(s.ctx, []spec.Watch{watch}, pollkeeper.ApplyOptions{})
	require.NoError(t, err)
	assert.Equal(t, []pollkeeper.Applied{{ID: id, Action: pollkeeper.ApplyKeep}}, steps)

	require.NoError(t, s.Cancel(s.ctx, id))
	server.paused.Store(false)
	assert.NoError(t, receive(t, ended))
}
