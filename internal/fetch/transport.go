package fetch

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	maxHeaderBytes = 256 << 10
	// connectTimeout ends a dial or handshake that outlives its request.
	connectTimeout = time.Minute
)

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

func newTransport(dial dialFunc, proxyFor func(*url.URL) (*url.URL, error)) *http.Transport {
	return &http.Transport{
		// net/http asks for the proxy before each try, so this is where a replay is stopped.
		Proxy: func(r *http.Request) (*url.URL, error) {
			if alreadySent(r.Context()) {
				return nil, errNoReply
			}
			return proxyFor(r.URL)
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, connectTimeout)
			defer cancel()
			conn, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &countingConn{Conn: conn}, nil
		},
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           2048,
		MaxIdleConnsPerHost:    1024,
		IdleConnTimeout:        90 * time.Second,
		TLSHandshakeTimeout:    connectTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		// Without pings, every later poll would time out on a shared connection that went silent.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
}

// dialProxy is not guarded: the worker's own environment chose the address.
func dialProxy(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

// roundTrip sends one hop. Where something else dials, the guard has only the name to check.
func (c *Client) roundTrip(request *http.Request) (*http.Response, error) {
	transport := c.options.Transport
	if transport == nil {
		proxy, err := c.proxyFor(request.URL)
		if err != nil {
			return nil, err
		}
		if proxy == nil {
			return sendOnce(c.direct, request)
		}
		transport = c.proxied
	}
	if err := c.options.Guard.CheckName(request.URL.Hostname()); err != nil {
		return nil, err
	}
	return sendOnce(transport, request)
}
