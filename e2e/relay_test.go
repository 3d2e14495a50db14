package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// relayTemporal serves the shared server at another address, where every call passes through intercept.
func relayTemporal(t *testing.T, intercept grpc.UnaryServerInterceptor, options ...grpc.ServerOption) (address string) {
	behind, err := grpc.NewClient(shared.address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = behind.Close() })
	proxy, err := client.NewWorkflowServiceProxyServer(client.WorkflowServiceProxyOptions{Client: workflowservice.NewWorkflowServiceClient(behind)})
	require.NoError(t, err)

	server := grpc.NewServer(append(options, grpc.UnaryInterceptor(intercept))...)
	workflowservice.RegisterWorkflowServiceServer(server, proxy)
	return serveGRPC(t, server)
}
