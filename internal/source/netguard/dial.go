package netguard

import (
	"context"
	"errors"
	"net"
	"net/http/httptrace"
	"net/netip"
	"os"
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
	dialer := net.Dialer{Control: g.control(host, &permitted)}
	ctx, unanswered := noteUnanswered(ctx)
	conn, err := dialer.DialContext(ctx, network, address)
	if silence := unanswered.Load(); err != nil && silence != nil {
		// The dialer reports its first error. Were that a refused connection, a host that may still be up would count as gone.
		return nil, *silence
	}
	if _, refused := errors.AsType[*Refusal](err); refused && permitted.Load() {
		// The dialer reports its first error, which is a refusal. But a permitted address was down, so a retry may work.
		return nil, errors.New("could not connect to any permitted address")
	}
	return conn, err
}

// noteUnanswered returns a context for a dial, and where that leaves the error of any address that gave no answer.
// An address that this machine has no route for, such as IPv6 on many, does not count.
func noteUnanswered(ctx context.Context) (context.Context, *atomic.Pointer[error]) {
	var unanswered atomic.Pointer[error]
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{ConnectDone: func(_, _ string, err error) {
		if os.IsTimeout(err) || errors.Is(err, syscall.EHOSTUNREACH) {
			unanswered.Store(&err)
		}
	}}), &unanswered
}

// control checks each address of host, and records whether any was permitted.
func (g Guard) control(host string, permitted *atomic.Bool) func(string, string, syscall.RawConn) error {
	return func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err == nil {
			err = g.checkAddr(host, target.Addr())
		}
		if err == nil {
			permitted.Store(true)
		}
		return err
	}
}
