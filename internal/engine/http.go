package engine

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/server/common/headers"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

// httpHosts are the Host headers that the HTTP API takes, so that no website can read it by pointing its own name at loopback.
func httpHosts(address netip.AddrPort) []string {
	return []string{address.String(), fmt.Sprintf("localhost:%d", address.Port())}
}

// refuseWebPages keeps a page in the user's browser from starting workflows. A browser sends a plain POST to any
// address without asking first, and marks it with Origin, which the HTTP API passes on under this name.
func refuseWebPages(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	// The Web UI passes Origin on too, but has a check of its own.
	overHTTP := slices.Contains(metadata.ValueFromIncomingContext(ctx, headers.ClientNameHeaderName), headers.ClientNameServerHTTP)
	if overHTTP && len(metadata.ValueFromIncomingContext(ctx, "grpcgateway-origin")) > 0 {
		return nil, serviceerror.NewPermissionDenied("the engine's HTTP API takes no requests from web pages", "")
	}
	return handler(ctx, request)
}
