package fetch

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func (c *chain) method() string { return cmp.Or(c.request.Method, http.MethodGet) }

// checkMethod keeps a credential or a client certificate that was granted for reading from being used to write.
// A certificate belongs to a connection, which requests share, so the request is refused rather than sent without it.
func (c *chain) checkMethod(h hop) *source.Error {
	var holder string
	switch own := c.client.options.TLS[h.origin]; {
	case c.message != nil && !c.message.Custom:
		return nil
	case h.authorized && !c.credential.ForWebhooks() && !allows(c.credential.Methods, c.method()):
		holder = fmt.Sprintf("credential %q", c.request.Credential)
	case own != nil && own.certFile != "" && !allows(own.Methods, c.method()):
		holder = "the client certificate (tls) of " + h.origin
	default:
		return nil
	}
	return &source.Error{Kind: source.Refused, Message: fmt.Sprintf("%s does not list %s in its methods; add it in the worker's config", holder, c.method())}
}

func allows(methods []string, method string) bool {
	return slices.Contains(methods, method) || len(methods) == 0 && method == http.MethodGet
}

// checkRedirect refuses a redirect that would change the method, or hand the body to an origin that nobody named.
func (c *chain) checkRedirect(status int, origin string) *source.Error {
	switch {
	case c.method() == http.MethodGet:
		return nil
	case status != http.StatusTemporaryRedirect && status != http.StatusPermanentRedirect:
		return &source.Error{Kind: source.Redirects, Message: fmt.Sprintf("a redirect (HTTP %d) would turn the %s into a GET; give the final URL", status, c.method())}
	case origin != c.firstOrigin && !c.client.Lists(c.request.Credential, origin):
		return &source.Error{Kind: source.Refused, Message: fmt.Sprintf(
			"a redirect would send the %s to another origin, %s; give the final URL, or list it in the credential's origins", c.method(), origin)}
	}
	return nil
}
