package engine

import (
	"context"
	"net"
	"net/netip"

	uiserver "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	uioptions "github.com/temporalio/ui-server/v2/server/server_options"
)

// startUI serves Temporal's Web UI, and returns once it takes connections.
func startUI(ctx context.Context, address netip.AddrPort, frontend string) (stop func() error, err error) {
	host := address.Addr().String()
	if address.Addr().Is6() {
		host = "[" + host + "]" // The UI joins host and port with a bare colon.
	}
	ui := uiserver.NewServer(uioptions.WithConfigProvider(&uiconfig.Config{
		TemporalGRPCAddress:  frontend,
		Host:                 host,
		Port:                 int(address.Port()),
		EnableUI:             true,
		DefaultNamespace:     namespace,
		HideLogs:             true,
		DisableNewsFetch:     true,
		BatchActionsDisabled: true,
		CORS:                 uiconfig.CORS{CookieInsecure: true}, // It serves plain HTTP, on loopback.
	}))
	// The UI exits the process if it cannot bind, so check the address first.
	if _, err := claim(address); err != nil {
		return nil, err
	}
	done := make(chan error, 1)
	go func() { done <- ui.Start() }()
	err = untilReady(ctx, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String())
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		ui.Stop()
		return nil, err
	}
	return func() error {
		ui.Stop()
		return <-done
	}, nil
}
