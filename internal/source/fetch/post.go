package fetch

import (
	"context"
	"net/http"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

// Message describes one POST of JSON.
type Message struct {
	URL string
	// Credential is the name of a credential that signs or authorises it, or empty.
	Credential string
	// ID is what a signature names the message. A repeat has the same one.
	ID   string
	Body []byte
	// Timeout covers the whole request. Zero leaves it to the context.
	Timeout time.Duration
}

// Post sends a message once and follows no redirect. Any HTTP status is a response, of which only
// Status, Headers and Renewed are set.
func (c *Client) Post(ctx context.Context, m Message) (source.Response, *source.Error) {
	request := source.Request{URL: m.URL, Credential: m.Credential, Timeout: m.Timeout, Headers: map[string]string{"Content-Type": "application/json"}}
	return c.run(ctx, request, func(ctx context.Context, ch *chain) (source.Response, *source.Error) { return ch.post(ctx, m) })
}

func (c *chain) post(ctx context.Context, m Message) (source.Response, *source.Error) {
	ctx, cancel := c.limit(ctx)
	defer cancel()
	h, failure := c.plan(ctx, m.URL)
	if failure != nil {
		return source.Response{}, failure
	}
	request, err := c.newRequest(ctx, h, http.MethodPost, m.Body)
	if err != nil {
		return source.Response{}, &source.Error{Kind: source.Refused, Message: err.Error()}
	}
	if h.authorized && c.credential.Signs() {
		if err := c.token.Sign(request.Header, m.ID, time.Now(), m.Body); err != nil {
			return source.Response{}, c.credentialError(err)
		}
	}
	reply, err := c.client.roundTrip(request)
	if err != nil {
		return source.Response{}, describe(ctx, err, c.token)
	}
	c.replies++
	discard(reply)
	return c.renewOn401(ctx, h, source.Response{Status: reply.StatusCode, Headers: c.headersOf(reply)})
}
