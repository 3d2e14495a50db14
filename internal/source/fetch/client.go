// Package fetch makes one GET, with its redirects, or one POST, and never repeats it: a
// budget counts every request that a server saw.
package fetch

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/source/netguard"
)

// Request describes one GET.
type Request struct {
	URL     string
	Headers map[string]string
	// Credential is the name of a credential, or empty.
	Credential string
	// Validators go only to the hop whose URL gave them.
	Validators weburl.Validators
	// Timeout covers the whole chain, body included, but not the pauses that its redirects
	// ask for. Zero leaves it to the context.
	Timeout time.Duration
	// Foreign says that a server gave this URL. If the credential does not list
	// its origin, the request goes without it instead of being refused.
	Foreign bool
	// Unfollowed are the statuses that are the response even if they redirect.
	Unfollowed []int
	// Waited is the Redirect of an earlier Postponed error whose pause is over.
	// That redirect, and those before it, are followed at once.
	Waited int
	// Need says how much the body that comes with a status matters. Nil means DefaultNeed.
	Need func(status int) Need
	// Stream, if set, takes a 2xx's body in place of Response.Body: decompressed, but
	// otherwise unchanged and of any size. Timeout then bounds each wait for more of it.
	Stream io.Writer
}

// Response is the last reply of a chain, with any echo of the secret redacted.
type Response struct {
	// URL is the final URL, without a credential.
	URL    string
	Status int
	// Headers have lower-case names, and repeats joined by ", ".
	Headers map[string]string
	// Body is decompressed UTF-8 without a BOM. One that is Wanted or Unneeded
	// is cut short if it is oversized or broken.
	Body []byte
	// Unfinished is true if an Optional body did not end. Body is then empty.
	Unfinished bool
	// Validators are the reply's own or, on a 304, the ones that were sent.
	Validators weburl.Validators
	// Conditional is true if validators were sent to the final hop.
	Conditional bool
	// Renewed is true for a 401 after which a fresh read gave a different
	// credential, so that one more try is worthwhile.
	Renewed bool
}

// Options configure a Client. The zero value works.
type Options struct {
	Credentials map[string]*credential.Credential
	Guard       netguard.Guard
	// TLS is by origin, as weburl.Origin spells it.
	TLS map[string]*TLS
	// Transport, if set, replaces the client's own, proxies included. The guard
	// then checks names.
	Transport http.RoundTripper
}

// Client sends requests over kept-alive connections. It is safe for concurrent use.
type Client struct {
	options  Options
	proxyFor func(*url.URL) (*url.URL, error)
	*route   // for origins with no TLS of their own
	bodies   bodyReader
}

// New returns a client that uses the proxies now named in the environment.
func New(options Options) *Client {
	c := &Client{options: options, proxyFor: httpproxy.FromEnvironment().ProxyFunc()}
	c.route = c.newRoute(nil)
	return c
}

// Close drops the idle connections. The client can still be used.
func (c *Client) Close() {
	c.close()
	for _, own := range c.options.TLS {
		own.close()
	}
}

// Lists reports whether the named credential may go to origin, as weburl.Origin spells it.
func (c *Client) Lists(credential, origin string) bool {
	found, ok := c.options.Credentials[credential]
	return ok && found.Lists(origin)
}

// Get makes exactly one request chain. Any HTTP status is a response, not an error.
func (c *Client) Get(ctx context.Context, r Request) (Response, *Error) {
	if r.Need == nil {
		r.Need = DefaultNeed
	}
	return c.run(ctx, r, func(ctx context.Context, ch *chain) (Response, *Error) { return ch.follow(ctx) })
}

func (c *Client) run(ctx context.Context, r Request, send func(context.Context, *chain) (Response, *Error)) (Response, *Error) {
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
		return Response{}, &Error{Kind: Credential, Message: message}
	}
	response, failure := send(ctx, &ch)
	if failure != nil {
		failure.Sent = failure.Sent || ch.replies > 0
		failure.Message = ch.token.RedactString(failure.Message)
	}
	return response, failure
}
