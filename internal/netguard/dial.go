package netguard

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"syscall"
)

// DialContext connects as net.Dialer does, but checks each address just before
// connecting to it, so that a DNS answer cannot change after the check.
func (g Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if err := g.checkUnresolved(host); err != nil {
		return nil, err
	}
	var permitted atomic.Bool
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		if err := g.CheckAddr(host, target.Addr()); err != nil {
			return err
		}
		permitted.Store(true)
		return nil
	}}
	conn, err := dialer.DialContext(ctx, network, address)
	if _, refused := errors.AsType[*Refusal](err); refused && permitted.Load() {
		// The dialer reports its first error, but a permitted address was down: that may pass.
		return nil, errors.New("could not connect to any permitted address")
	}
	return conn, err
}
