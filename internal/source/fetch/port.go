package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"syscall"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

// This file has what the protocols of package port share with HTTP.

// Dial connects under the client's network rules.
func (c *Client) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.options.Guard.DialContext(ctx, network, address)
}

// TLSConfig returns an origin's private CA and its current client certificate, or nil if it has neither.
func (c *Client) TLSConfig(origin string) *tls.Config {
	own := c.options.TLS[origin]
	if own == nil {
		return nil
	}
	return own.current(c.newRoute).direct.TLSClientConfig.Clone()
}

// Describe classifies an error from a connection that carried no credential.
func Describe(ctx context.Context, err error) *source.Error { return describe(ctx, err, nil) }

// refusedConnection reports whether nothing listens where err's connection went. A dial that was cut short
// does not show that, as it may not have tried all of the host's addresses.
func refusedConnection(ctx context.Context, err error) bool {
	const onWindows = syscall.Errno(10061)
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial" && ctx.Err() == nil && (errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, onWindows))
}
