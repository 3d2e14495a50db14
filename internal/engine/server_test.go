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
	hosts, err := claimEndpoints(addresses{frontend: netip.MustParseAddrPort(anyLoopbackPort)})
	require.NoError(t, err)
	rival, err := net.Listen("tcp", hosts.history.String())
	require.NoError(t, err)
	defer func() { _ = rival.Close() }()

	e := &Engine{stopping: t.Context()}
	_, err = e.newServer(db, hosts, serverLogger{stopping: e.stopping, out: slog.New(slog.DiscardHandler)})
	require.ErrorAs(t, err, new(fatalError))
}
