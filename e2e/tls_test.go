package e2e

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/api/serviceerror"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// guardedTemporal puts TLS and an API key in front of the shared server. It returns its address and the file of its CA.
// A missing key gets the answer of a gateway, and a wrong one that of Temporal's own authorizer.
func guardedTemporal(t *testing.T, key string) (address, ca string) {
	issuer := httptest.NewTLSServer(nil) // only for its certificate, which is valid for 127.0.0.1
	issuer.Close()
	ca = writeFile(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))

	checkKey := func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, forward grpc.UnaryHandler) (any, error) {
		switch given := metadata.ValueFromIncomingContext(ctx, "authorization"); {
		case len(given) == 0:
			return nil, status.Error(codes.Unauthenticated, "no token")
		case !slices.Equal(given, []string{"Bearer " + key}):
			return nil, serviceerror.ToStatus(serviceerror.NewPermissionDenied("Request unauthorized.", "")).Err()
		}
		return forward(ctx, request)
	}
	return relayTemporal(t, checkKey, grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: issuer.TLS.Certificates}))), ca
}

func TestATemporalBehindTLSAndAnAPIKey(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	address, ca := guardedTemporal(t, "the-right-key")
	rightKey, trusting := []string{"TEMPORAL_API_KEY=the-right-key"}, []string{"--tls-ca-path", ca}
	target := []string{"--address", address, "--task-queue", s.queue}

	t.Run("the right key", func(t *testing.T) {
		w := launchWith(t, rightKey, slices.Concat([]string{"worker"}, target, trusting)...)
		reply, finish := switched(state("running"), state("done"))
		job := newAPI(t, reply)
		wait := jobWait(job.url)
		wait.ID = s.queue
		run := launchWith(t, rightKey, slices.Concat([]string{"run", specFile(t, wait), "--json"}, target, trusting)...)
		s.morePolls(job, 1)
		s.awaitShift(wait.ID, job)
		finish()
		assertExact(t, run.exits(0).receipt().Spent, job)
		assert.NotContains(t, w.signal(os.Interrupt).exits(0).stderr.String(), "the-right-key")
	})

	job := newAPI(t, code(http.StatusOK))
	for name, c := range map[string]struct {
		variables, flags []string
		want             string
	}{
		"a wrong key":              {[]string{"TEMPORAL_API_KEY=the-wrong-key"}, trusting, "the API key was rejected by Temporal at " + address},
		"no key":                   {nil, trusting, "it may need an API key (TEMPORAL_API_KEY)"},
		"an untrusted certificate": {rightKey, nil, "name its CA with --tls-ca-path"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, command := range [][]string{{"worker"}, {"wait", job.url}} {
				said := launchWith(t, c.variables, slices.Concat(command, target, c.flags)...).exits(1).stderr.String()
				assert.Contains(t, said, c.want)
				assert.NotRegexp(t, "cannot reach|the-(right|wrong)-key", said)
			}
		})
	}
	assert.Zero(t, job.requests())
}
