package fetch

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

// connectTimeout ends a dial or handshake that outlives its request.
const connectTimeout = time.Minute

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// route is the pair of transports that share one TLS setting.
type route struct{ direct, proxied *http.Transport }

func (c *Client) newRoute(config *tls.Config) *route {
	r := &route{
		direct: newTransport(c.options.Guard.DialContext, func(*url.URL) (*url.URL, error) { return nil, nil }),
		// A proxy's address is not guarded, because the worker's own environment chose it.
		proxied: newTransport(new(net.Dialer).DialContext, c.proxyFor),
	}
	r.direct.TLSClientConfig, r.proxied.TLSClientConfig = config.Clone(), config.Clone()
	return r
}

func (c *Client) routeTo(target *url.URL) *route {
	origin, _ := weburl.Origin(target.Scheme + "://" + target.Host) // An invalid origin has no TLS settings.
	if own := c.options.TLS[origin]; own != nil {
		return own.current(c.newRoute)
	}
	return c.route
}

func (r *route) close() {
	if r != nil {
		r.direct.CloseIdleConnections()
		r.proxied.CloseIdleConnections()
	}
}

func newTransport(dial dialFunc, proxyFor func(*url.URL) (*url.URL, error)) *http.Transport {
	return &http.Transport{
		// net/http asks for the proxy before each attempt, so this is where a repeat is stopped.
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
		MaxResponseHeaderBytes: maxReadHeaderBytes,
		// Without pings, every later poll would time out on a shared connection that went silent.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
}

// roundTrip sends one request. If a proxy or a host's transport dials, the guard can check only the host's name.
func (c *Client) roundTrip(request *http.Request, newConnection bool) (*http.Response, error) {
	transport, guarded := c.options.Transport, false
	if transport == nil {
		proxy, err := c.proxyFor(request.URL)
		if err != nil {
			return nil, err
		}
		route := c.routeTo(request.URL)
		own := route.proxied
		if guarded = proxy == nil; guarded {
			own = route.direct
		}
		if newConnection {
			own = own.Clone()
			own.DisableKeepAlives = true
		}
		transport = own
	}
	if !guarded {
		if err := c.options.Guard.CheckName(request.URL.Hostname()); err != nil {
			return nil, err
		}
	}
	return sendOnce(transport, request)
}
