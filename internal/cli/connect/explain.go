package connect

import (
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/api/serviceerror"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// explain says why a call to the target failed, and which setting to look at. Server is how to name the target.
func (t Target) explain(server string, err error) error {
	switch denied := isDenied(err); {
	case denied && t.External != nil && t.External.Credentials != nil:
		return fmt.Errorf("the API key was rejected by %s: %s; check TEMPORAL_API_KEY or the profile's api_key, and that the key may use the namespace",
			server, denial(err).Message())
	case denied:
		return fmt.Errorf("access was denied by %s: %s; it may need an API key (TEMPORAL_API_KEY) or a client certificate (--tls-cert-path)",
			server, denial(err).Message())
	case isUntrusted(err):
		return fmt.Errorf("cannot trust the certificate of %s; name its CA with --tls-ca-path, or its name with --tls-server-name (%w)", server, err)
	}
	return fmt.Errorf("cannot reach %s: %w", server, err)
}

func isDenied(err error) bool { return denial(err) != nil }

// denial returns the answer of a server that refused the caller's credentials, or nil if err is anything else.
func denial(err error) *status.Status {
	for ; err != nil; err = errors.Unwrap(err) {
		if answer := serviceerror.ToStatus(err); answer.Code() == codes.Unauthenticated || answer.Code() == codes.PermissionDenied {
			return answer
		}
	}
	return nil
}

// isUntrusted goes by the text, which is all that gRPC keeps of a handshake's error.
func isUntrusted(err error) bool {
	return strings.Contains(err.Error(), "tls: failed to verify certificate")
}
