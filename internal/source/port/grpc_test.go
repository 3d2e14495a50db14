package port

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	healthserver "google.golang.org/grpc/health"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func noTLSSettings(string) *tls.Config { return nil }

func serveGRPC(t *testing.T, withHealth bool, options ...grpc.ServerOption) (address string) {
	server, listener := grpc.NewServer(options...), listen(t)
	if withHealth {
		statuses := healthserver.NewServer()
		statuses.SetServingStatus("shop.Cart", health.HealthCheckResponse_NOT_SERVING)
		statuses.SetServingStatus("shop.Till", health.HealthCheckResponse_UNKNOWN)
		health.RegisterHealthServer(server, statuses)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestGRPCHealth(t *testing.T) {
	address := serveGRPC(t, true)
	locked := serveGRPC(t, true, grpc.UnaryInterceptor(func(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
		return nil, status.Error(codes.Unauthenticated, "who?")
	}))
	for target, want := range map[string]source.Response{
		address:                {Status: 200, Answer: "SERVING"},
		address + "/":          {Status: 200, Answer: "SERVING"},
		address + "/shop.Cart": {Status: 503, Answer: "NOT_SERVING"},
		address + "/shop.Till": {Status: 503, Answer: "UNKNOWN"},
		address + "/shop.Typo": {Status: 503, Answer: "unknown service"},
		serveGRPC(t, false):    {Status: 503, Answer: "has no health service"},
		locked:                 {Status: 401, Answer: "gRPC Unauthenticated"},
	} {
		want.URL = "grpc://" + target
		got, err := ask(t, GRPC, want.URL)
		require.Nil(t, err, target)
		assert.Equal(t, want, got)
	}
}

func TestGRPCOverTLSVerifiesTheCertificate(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	url := "grpcs://" + serveGRPC(t, true, grpc.Creds(credentials.NewServerTLSFromCert(&lender.TLS.Certificates[0])))

	_, err := ask(t, GRPCOverTLS(noTLSSettings), url)
	require.NotNil(t, err)
	assert.Equal(t, source.Certificate, err.Kind, err.Message)

	got, err := ask(t, GRPCOverTLS(func(origin string) *tls.Config {
		assert.Equal(t, url, origin)
		return &tls.Config{RootCAs: roots}
	}), url+"/")
	require.Nil(t, err)
	assert.Equal(t, "SERVING", got.Answer)

	got, err = ask(t, GRPCOverTLS(noTLSSettings), "grpcs://"+serveGRPC(t, true))
	require.Nil(t, err)
	assert.Equal(t, "does not speak TLS", got.Answer)
}
