// Package source defines what a poll asks and what it gets back, whatever the protocol. It does no I/O
// itself, so decisions may import it.
//
// To add a source, implement Source in a package beneath this one, as fetch does for HTTP. Then give it its
// scheme in sourcesOf (activities/sources.go), and let a spec's url have that scheme (internal/format/weburl/address.go
// and spec/address.go). A protocol that only asks a port whether it is ready is one function in package port.
package source

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
)

// Source makes requests. It is safe for concurrent use.
type Source interface {
	// Do makes a request once and never repeats it, because a budget counts every request that a server saw.
	// Whatever the server answers is a Response, also if its status is an error.
	Do(context.Context, Request) (Response, *Error)
}

// Request is what a poll asks of a source.
type Request struct {
	URL     string
	Headers map[string]string
	// Method is "" for GET. Body goes with any other, and Headers has its Content-Type if it has one. For a named check, Body is its args.
	Method string
	Body   []byte
	// Credential is the name of a credential, or empty.
	Credential string
	// Validators make the request conditional. Along a chain of redirects they go only to the URL that gave them.
	Validators weburl.Validators
	// Timeout covers the whole request, with its redirects and its body, but not the pauses that
	// redirects ask for. Zero leaves it to the context.
	Timeout time.Duration
	// Foreign says that a server gave this URL. If the credential does not list
	// its origin, the request goes without it instead of being refused.
	Foreign bool
	// Unfollowed lists redirect statuses that are returned as the response instead of being followed.
	Unfollowed []int
	// Waited is the Redirect of an earlier Postponed error whose pause is over.
	// That redirect, and those before it, are followed at once.
	Waited int
	// Need says how much the body that comes with a status matters. Nil means DefaultNeed.
	Need func(status int) Need
	// NewConnection keeps the request off a connection that has been used before.
	NewConnection bool
	// Gzip says that the body is a gzip file, which is decompressed as a Content-Encoding is.
	Gzip bool
	// Stream, if set, takes a 2xx's body in place of Response.Body: decompressed, but
	// otherwise unchanged and of any size. Timeout then bounds each wait for more of it.
	Stream io.Writer
}

// Response is a source's answer, with any echo of a secret redacted.
type Response struct {
	// URL is the one that answered, after any redirects and without a credential.
	URL string
	// Status is an HTTP status. Another protocol gives the nearest one, and 200 for a plain answer.
	Status int
	// Answer is what another protocol said, in a few words that are shown in place of Status. It is empty for HTTP.
	Answer string
	// Headers have lower-case names, and repeats joined by ", ".
	Headers map[string]string
	// RequestHeaders are the request's own, which a body may echo.
	RequestHeaders map[string]string `json:"-"`
	// Body is decompressed UTF-8 without a BOM. One that is Wanted or Unneeded
	// is cut short if it is oversized or broken.
	Body []byte
	// Truncated is true if Body was cut short.
	Truncated bool
	// Unfinished is true if an Optional body did not end. Body is then empty.
	Unfinished bool
	// Validators are the response's own or, on a 304, the ones that were sent.
	Validators weburl.Validators
	// Conditional is true if validators were sent to the URL that answered.
	Conditional bool
	// Renewed is true for a 401 after which a fresh read gave a different
	// credential, so that one more try is worthwhile.
	Renewed bool
	// Renew does for another status what a 401 does by itself: it reads the credential afresh, and reports
	// whether it is different. It is nil for a 401, and if no credential was sent.
	Renew func(context.Context) (bool, *Error) `json:"-"`
	// CredentialOrigins are the origins that the request's credential may go to, in the form that weburl.Origin returns.
	CredentialOrigins []string
}

// NotModified reports whether the server confirmed the validators that were sent.
func (r Response) NotModified() bool { return r.Status == 304 && r.Conditional }

// Summary returns the answer in a few words, such as "HTTP 200".
func (r Response) Summary() string { return cmp.Or(r.Answer, "HTTP "+strconv.Itoa(r.Status)) }

// HTTPStatus returns the status to show, which is 0 if the protocol is not HTTP.
func (r Response) HTTPStatus() int {
	if r.Answer != "" {
		return 0
	}
	return r.Status
}

// OK reports whether the status is a 2xx.
func (r Response) OK() bool { return r.Status/100 == 2 }

// Need says how much a body matters.
type Need int

const (
	// Required means that the body is read whole, or the request fails.
	Required Need = iota
	// Optional is like Required, but a body that does not end is left out.
	Optional
	// Wanted means that the body is waited for, but one that is oversized or broken is cut short.
	Wanted
	// Unneeded is like Wanted, but the body is also cut short at 1 MiB, or if it does not end soon after its headers.
	Unneeded
)

// DefaultNeed requires the body of a 2xx and needs no other.
func DefaultNeed(status int) Need {
	if status/100 == 2 {
		return Required
	}
	return Unneeded
}
