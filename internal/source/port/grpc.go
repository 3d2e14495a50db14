package port

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

const maxGRPCReplyBytes = 64 << 10

// GRPC asks the standard health service about the service in the URL's path, or about the whole server.
func GRPC(ctx context.Context, conn net.Conn, target *url.URL) (source.Response, error) {
	return checkHealth(ctx, conn, target, insecure.NewCredentials())
}

// GRPCOverTLS is GRPC with the TLS settings that configFor gives for an origin, which may be nil.
func GRPCOverTLS(configFor func(origin string) *tls.Config) Protocol {
	return func(ctx context.Context, conn net.Conn, target *url.URL) (source.Response, error) {
		origin, _ := weburl.AddressOrigin(target.String()) // It has been dialled, so it is valid.
		secure := credentials.NewTLS(configFor(origin))
		// The handshake is made here, because gRPC would turn a bad certificate into mere text.
		conn, info, err := secure.ClientHandshake(ctx, target.Host, conn)
		if err != nil {
			return source.Response{}, err
		}
		return checkHealth(ctx, conn, target, handshaken{secure, info})
	}
}

// handshaken is the credentials of a connection that already has TLS.
type handshaken struct {
	credentials.TransportCredentials
	info credentials.AuthInfo
}

func (h handshaken) ClientHandshake(_ context.Context, _ string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return conn, h.info, nil
}

func checkHealth(ctx context.Context, conn net.Conn, target *url.URL, security credentials.TransportCredentials) (source.Response, error) {
	var used atomic.Bool
	onlyConn := func(context.Context, string) (net.Conn, error) {
		if used.Swap(true) {
			return nil, io.EOF
		}
		return conn, nil
	}
	client, err := grpc.NewClient("passthrough:///"+url.PathEscape(target.Host), grpc.WithContextDialer(onlyConn), grpc.WithAuthority(target.Host),
		grpc.WithTransportCredentials(security), grpc.WithDisableRetry(), grpc.WithMaxHeaderListSize(maxGRPCReplyBytes))
	if err != nil {
		return source.Response{}, err
	}
	defer func() { _ = client.Close() }()

	request := &health.HealthCheckRequest{Service: strings.TrimPrefix(target.Path, "/")}
	reply, err := health.NewHealthClient(client).Check(ctx, request, grpc.MaxCallRecvMsgSize(maxGRPCReplyBytes))
	switch code := status.Code(err); {
	case err == nil && reply.GetStatus() == health.HealthCheckResponse_SERVING:
		return ready("SERVING"), nil
	case err == nil:
		return notReady("%s", reply.GetStatus()), nil
	case ctx.Err() != nil, code == codes.DeadlineExceeded:
		return source.Response{}, context.DeadlineExceeded
	case code == codes.NotFound: // Not a 404, or a misspelt name would count as gone.
		return notReady("unknown service"), nil
	case code == codes.Unimplemented:
		return notReady("has no health service"), nil
	case code == codes.Unauthenticated:
		return source.Response{Status: 401, Answer: "gRPC Unauthenticated"}, nil
	case code == codes.PermissionDenied:
		return source.Response{Status: 403, Answer: "gRPC PermissionDenied"}, nil
	case code == codes.Unavailable:
		return source.Response{}, errors.New("gRPC is unavailable; the server is not up, or does not speak " + target.Scheme)
	default:
		return notReady("gRPC %s", code), nil
	}
}
