// Package fetch makes one request, with its redirects, or posts one webhook, and never repeats it: a
// budget counts every request that a server saw.
package fetch

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/source/netguard"
)

// Options configure a Client. The zero value works.
type Options struct {
	Credentials map[string]*credential.Credential
	Guard       netguard.Guard
	// TLS holds the settings of each origin, in the form that weburl.Origin returns.
	TLS map[string]*TLS
	// Transport, if set, replaces the client's own, proxies included. The guard
	// then checks host names only.
	Transport http.RoundTripper
}

// Client sends requests over kept-alive connections. It is safe for concurrent use.
type Client struct {
	options  Options
	proxyFor func(*url.URL) (*url.URL, error)
	*route   // It serves the origins that have no TLS settings of their own.
	bodies   bodyReader
}

// New returns a client that uses the proxies now named in the environment.
func New(options Options) *Client {
	c := &Client{options: options, proxyFor: httpproxy.FromEnvironment().ProxyFunc()}
	c.route = c.newRoute(nil)
	return c
}

// Close waits for any refresh token to be saved, and drops the idle connections. The client can still be used.
func (c *Client) Close() {
	for _, held := range c.options.Credentials {
		held.Settle()
	}
	c.close()
	for _, own := range c.options.TLS {
		own.close()
	}
}

// Lists reports whether the named credential may go to an origin, in the form that weburl.Origin returns.
func (c *Client) Lists(credential, origin string) bool {
	found, ok := c.options.Credentials[credential]
	return ok && found.Lists(origin)
}

// Do makes one request, and follows its redirects.
func (c *Client) Do(ctx context.Context, r source.Request) (source.Response, *source.Error) {
	if r.Need == nil {
		r.Need = source.DefaultNeed
	}
	if r.Method != "" && r.Method != http.MethodGet {
		r.Validators = weburl.Validators{} // With another method they are preconditions, and would give a 412.
	}
	return c.run(ctx, r, func(ctx context.Context, ch *chain) (source.Response, *source.Error) { return ch.follow(ctx) })
}

// Permits returns the error that Do would give for a request that the credential or the client certificate does not allow. It sends nothing.
func (c *Client) Permits(r source.Request) *source.Error {
	_, failure := c.run(context.Background(), r, func(_ context.Context, ch *chain) (source.Response, *source.Error) {
		_, failure := ch.permit(r.URL)
		return source.Response{}, failure
	})
	return failure
}

func (c *Client) run(ctx context.Context, r source.Request, send func(context.Context, *chain) (source.Response, *source.Error)) (source.Response, *source.Error) {
	ch := chain{client: c, request: r, credential: c.options.Credentials[r.Credential]}
	ch.deadline = time.Now().Add(r.Timeout)
	if ch.credential != nil {
		ctx = credential.WithTransport(ctx, tokenTransport{c})
	}
	if r.Credential != "" && ch.credential == nil {
		message := fmt.Sprintf("the worker's config has no credential %q", r.Credential)
		if nearest := document.Nearest(r.Credential, slices.Collect(maps.Keys(c.options.Credentials))); nearest != "" {
			message += fmt.Sprintf("; did you mean %q?", nearest)
		}
		return source.Response{}, &source.Error{Kind: source.Credential, Message: message}
	}
	response, failure := send(ctx, &ch)
	if failure != nil {
		failure.Sent = failure.Sent || ch.replies > 0
		failure.Absent = failure.Absent && ch.replies == 0 // A server that redirects is still there.
		failure.Message = ch.token.RedactString(failure.Message)
	}
	return response, failure
}
