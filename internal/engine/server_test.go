package engine

import (
	"log/slog"
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLosingAPortIsAnErrorToRetry(t *testing.T) {
	db := memoryStore()
	require.NoError(t, db.prepare(t.Context(), nil))
	hosts, err := claimEndpoints(netip.MustParseAddrPort(anyLoopbackPort))
	require.NoError(t, err)
	rival, err := net.Listen("tcp", hosts.history.String())
	require.NoError(t, err)
	defer func() { _ = rival.Close() }()

	s := &server{stopping: t.Context()}
	require.ErrorAs(t, s.build(db, hosts, serverLogger{stopping: s.stopping, out: slog.New(slog.DiscardHandler)}), new(fatalError))
}
