package netguard

import (
	"net"
	"net/http/httptrace"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnAddressThatGaveNoAnswerIsNoted(t *testing.T) {
	for cause, want := range map[error]bool{
		os.ErrDeadlineExceeded: true, syscall.ETIMEDOUT: true, syscall.EHOSTUNREACH: true,
		syscall.ECONNREFUSED: false, syscall.ENETUNREACH: false, syscall.EADDRNOTAVAIL: false,
	} {
		ctx, unanswered := noteUnanswered(t.Context())
		for _, err := range []error{syscall.ECONNREFUSED, cause, syscall.ECONNREFUSED} {
			httptrace.ContextClientTrace(ctx).ConnectDone("tcp", "", &net.OpError{Op: "dial", Err: err})
		}
		assert.Equal(t, want, unanswered.Load() != nil, cause)
	}
}

func TestADialerReportsEachAddressToTheNote(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	silent := net.Dialer{Control: func(string, string, syscall.RawConn) error { return syscall.ETIMEDOUT }}
	ctx, unanswered := noteUnanswered(t.Context())
	_, err = silent.DialContext(ctx, "tcp", listener.Addr().String())
	require.Error(t, err)
	assert.NotNil(t, unanswered.Load())
}
