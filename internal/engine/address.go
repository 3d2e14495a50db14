package engine

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
)

const anyLoopbackPort = "127.0.0.1:0"

var errAddressInUse = errors.New("already in use; stop what listens there or choose another port")

// addresses are where the engine is to listen. http and ui are the zero value if there is none.
type addresses struct{ frontend, http, ui netip.AddrPort }

func (o Options) addresses() (a addresses, err error) {
	if a.frontend, err = parseLoopback(cmp.Or(o.Address, anyLoopbackPort)); err != nil {
		return a, fmt.Errorf("engine address %q: %w", o.Address, err)
	}
	if o.HTTPAddress != "" {
		if a.http, err = parseLoopback(o.HTTPAddress); err != nil {
			return a, fmt.Errorf("HTTP API address %q: %w", o.HTTPAddress, err)
		}
		if a.http.Addr() != a.frontend.Addr() {
			return a, fmt.Errorf("HTTP API address %q: needs the engine's host, %s", o.HTTPAddress, a.frontend.Addr())
		}
	}
	if o.UIAddress == "" {
		return a, nil
	}
	if a.ui, err = parseLoopback(o.UIAddress); err != nil {
		return a, fmt.Errorf("web UI address %q: %w", o.UIAddress, err)
	}
	if a.ui.Port() == 0 {
		return a, fmt.Errorf("web UI address %q: needs a port other than 0", o.UIAddress)
	}
	return a, nil
}

func parseLoopback(address string) (netip.AddrPort, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return netip.AddrPort{}, errors.New("want host:port, such as 127.0.0.1:7233")
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return netip.AddrPort{}, errors.New("the port must be a number up to 65535")
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	if err != nil || !ip.IsLoopback() || ip.Zone() != "" {
		return netip.AddrPort{}, errors.New("the host must be loopback (127.0.0.1, ::1 or localhost), because the engine has no authentication")
	}
	return netip.AddrPortFrom(ip.Unmap(), uint16(port)), nil
}

// claim checks that address is free, and picks a port if it has none. Temporal
// opens its own listeners, so the port cannot be kept open for it. Closing a
// connection leaves the port in TIME_WAIT instead: the kernel will not pick it
// for anyone else, yet it can be bound by number.
func claim(address netip.AddrPort) (netip.AddrPort, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	if errors.Is(err, syscall.EADDRINUSE) {
		return address, errAddressInUse
	}
	if err != nil {
		return address, err
	}
	defer func() { _ = listener.Close() }()
	if address.Port() != 0 {
		return address, nil
	}
	dialed, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return address, err
	}
	defer func() { _ = dialed.Close() }()
	accepted, err := listener.Accept()
	if err != nil {
		return address, err
	}
	picked, err := netip.ParseAddrPort(listener.Addr().String())
	return picked, errors.Join(err, accepted.Close())
}
