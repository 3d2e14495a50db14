package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
)

// chain is the state of one call of Do or Post, across its redirects.
type chain struct {
	client      *Client
	request     source.Request
	message     *Message               // It is nil unless this is a webhook.
	credential  *credential.Credential // It is nil if the request names none.
	token       *credential.Token      // It is nil until a hop needs it.
	firstOrigin string
	replies     int
	deadline    time.Time     // This is when the request's Timeout ends, if it has one.
	stall       *time.Timer   // It is nil unless a Timeout bounds a Stream.
	paused      time.Duration // This is how long the redirects have made it wait so far.
	cookies     cookies
}

// hop is one request of a chain.
type hop struct {
	url        string // It never holds the credential.
	origin     string
	request    *http.Request
	authorized bool // The credential is sent with it.
}

func (c *chain) follow(ctx context.Context) (source.Response, *source.Error) {
	if c.credential != nil && c.credential.Signs() {
		return source.Response{}, c.credentialError(errors.New("it only signs webhooks; polling needs another kind, such as bearer"))
	}
	if c.credential != nil && c.credential.IsURL() {
		return source.Response{}, c.credentialError(errors.New("it is a webhook's URL; polling needs another kind, such as bearer"))
	}
	for target := c.request.URL; ; {
		response, next, failure := c.get(ctx, target)
		if next == nil {
			return response, failure
		}
		if failure := c.pause(ctx, next.pause); failure != nil {
			return source.Response{}, failure
		}
		target = next.target
	}
}

// get makes one request of the chain. Exactly one result is set.
func (c *chain) get(ctx context.Context, target string) (source.Response, *redirect, *source.Error) {
	ctx, cancel := c.limit(ctx)
	defer cancel()
	h, reply, failure := c.send(ctx, target)
	if failure != nil {
		return source.Response{}, nil, failure
	}
	if !c.follows(reply) {
		response, failure := c.finish(ctx, h, reply)
		return response, nil, failure
	}
	c.cookies.keep(h, reply)
	discard(reply)
	next, failure := c.redirectOf(h, reply)
	return source.Response{}, next, failure
}

// send makes one request.
func (c *chain) send(ctx context.Context, target string) (hop, *http.Response, *source.Error) {
	h, failure := c.plan(ctx, target)
	if failure != nil {
		return h, nil, failure
	}
	var err error
	if h.request, err = c.newRequest(ctx, h); err != nil {
		return h, nil, &source.Error{Kind: source.Refused, Message: err.Error()}
	}
	if err := c.sign(h); err != nil {
		return h, nil, c.credentialError(err)
	}
	reply, err := c.client.roundTrip(h.request, c.request.NewConnection)
	if err != nil {
		failure := describe(ctx, err, c.token)
		_, unreached := errors.AsType[unreachedError](err)
		failure.Unreached = unreached && c.replies == 0
		return h, nil, failure
	}
	c.replies++
	return h, reply, nil
}

func (c *chain) sign(h hop) (err error) {
	switch {
	case !h.authorized:
	case c.credential.Signs():
		err = c.token.Sign(h.request.Header, c.message.ID, time.Now(), c.request.Body)
	default:
		c.token, err = c.credential.SignRequest(c.token, h.request, c.request.Body)
	}
	return err
}

// limit gives one request what is left of the chain's Timeout.
func (c *chain) limit(ctx context.Context) (context.Context, func()) {
	switch timeout := c.request.Timeout; {
	case timeout <= 0:
		return ctx, func() {}
	case c.request.Stream != nil:
		// A Stream may take any time in all, so its deadline is a timer that each read resets.
		ctx, cancel := context.WithCancelCause(ctx)
		c.stall = time.AfterFunc(time.Until(c.deadline), func() { cancel(timeoutError(timeout)) })
		return ctx, func() {
			c.stall.Stop()
			cancel(nil)
		}
	default:
		return context.WithDeadlineCause(ctx, c.deadline, timeoutError(timeout))
	}
}

// permit decides whether a request may go to target, and whether the credential goes with it.
func (c *chain) permit(target string) (hop, *source.Error) {
	origin, err := weburl.Origin(target)
	if err != nil {
		return hop{}, &source.Error{Kind: source.Refused, Message: err.Error()}
	}
	target, _, _ = strings.Cut(target, "#")
	h := hop{url: target, origin: origin, authorized: c.credential != nil && c.credential.Lists(origin)}
	if c.replies == 0 {
		c.firstOrigin = origin
		if c.credential != nil && !h.authorized && !c.request.Foreign {
			return hop{}, &source.Error{Kind: source.Refused, Message: fmt.Sprintf("credential %q does not list %s in its origins", c.request.Credential, origin)}
		}
	}
	return h, c.checkMethod(h)
}

// plan returns the hop to target, and reads the credential if that goes there.
func (c *chain) plan(ctx context.Context, target string) (hop, *source.Error) {
	h, failure := c.permit(target)
	if failure != nil {
		return hop{}, failure
	}
	if h.authorized && c.token == nil {
		var err error
		if c.token, err = c.credential.Token(ctx); err != nil {
			return hop{}, c.credentialError(err)
		}
	}
	h.url = c.withoutCredential(h)
	return h, nil
}

// withoutCredential removes a credential that a redirect echoed. On another origin,
// a parameter of the same name is kept if its value is not the secret.
func (c *chain) withoutCredential(h hop) string {
	if c.token == nil {
		return h.url
	}
	if name := c.token.Param; name != "" && (h.authorized || weburl.Param(h.url, name) == c.token.Value) {
		h.url = weburl.DropParam(h.url, name)
	}
	if h.authorized {
		return h.url
	}
	return c.token.RedactString(h.url)
}

func (c *chain) credentialError(err error) *source.Error {
	failure := &source.Error{Kind: source.Credential, Message: fmt.Sprintf("credential %q: %v", c.request.Credential, err)}
	if cause, ok := errors.AsType[*credential.Error](err); ok && cause.Outage {
		failure.Kind = source.CredentialOutage
	}
	return failure
}

func (c *chain) finish(ctx context.Context, h hop, reply *http.Response) (source.Response, *source.Error) {
	var body []byte
	var truncated, unfinished bool
	var err error
	switch need := c.request.Need(reply.StatusCode); {
	case c.request.Stream != nil && reply.StatusCode/100 == 2:
		err = c.stream(reply)
	case need == source.Optional:
		body, unfinished, err = c.client.bodies.readIfItEnds(ctx, reply, c.request.Gzip)
	default:
		body, truncated, err = c.client.bodies.read(reply, need, c.request.Gzip)
	}
	if err != nil {
		return source.Response{}, describeBody(ctx, err, c.token)
	}
	response := source.Response{
		URL:            c.token.RedactString(withoutUser(h.url)),
		Status:         reply.StatusCode,
		Headers:        c.headersOf(reply),
		RequestHeaders: c.request.Headers,
		Body:           c.token.Redact(body),
		Truncated:      truncated,
		Unfinished:     unfinished,
		Validators:     c.validatorsOf(h, reply),
		Conditional:    c.request.Validators.AppliesTo(h.url),
	}
	if c.credential != nil {
		response.CredentialOrigins = c.credential.Origins
	}
	if reply.StatusCode == http.StatusNotModified && response.Conditional {
		response.Validators = c.request.Validators
	}
	return c.renewOn401(ctx, h, response)
}

func (c *chain) headersOf(reply *http.Response) map[string]string {
	headers := make(map[string]string, len(reply.Header))
	for name, values := range reply.Header {
		headers[strings.ToLower(name)] = c.token.RedactString(strings.Join(values, ", "))
	}
	return headers
}

// renewOn401 reads the credential afresh after a 401. After another status it lets the caller ask for that.
func (c *chain) renewOn401(ctx context.Context, h hop, response source.Response) (source.Response, *source.Error) {
	switch {
	case !h.authorized:
	case response.Status == http.StatusUnauthorized:
		var failure *source.Error
		if response.Renewed, failure = c.renew(ctx); failure != nil {
			// Without a fresh read, the 401 does not show that the credential is bad.
			return source.Response{}, failure
		}
	default:
		response.Renew = c.renew
	}
	return response, nil
}

func (c *chain) renew(ctx context.Context) (bool, *source.Error) {
	renewed, err := c.credential.Renew(credential.WithTransport(ctx, tokenTransport{c.client}), c.token)
	if err != nil {
		failure := c.credentialError(err)
		failure.Sent, failure.Message = true, c.token.RedactString(failure.Message)
		return false, failure
	}
	return renewed, nil
}
