package fetch

import (
	"context"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

// Message describes one POST of JSON.
type Message struct {
	URL string
	// Credential is the name of a credential that signs or authorises it, or empty.
	Credential string
	// ID identifies the message in its signature. A message that is sent again keeps its ID.
	ID   string
	Body []byte
	// Timeout covers the whole request. Zero leaves it to the context.
	Timeout time.Duration
}

// Post sends a message once and follows no redirect. Any HTTP status is a response, of which only
// Status, Headers and Renewed are set.
func (c *Client) Post(ctx context.Context, m Message) (source.Response, *source.Error) {
	request := source.Request{URL: m.URL, Credential: m.Credential, Timeout: m.Timeout, Headers: map[string]string{"Content-Type": "application/json"}}
	return c.run(ctx, request, func(ctx context.Context, ch *chain) (source.Response, *source.Error) {
		ctx, cancel := ch.limit(ctx)
		defer cancel()
		h, reply, failure := ch.send(ctx, m.URL, &m)
		if failure != nil {
			return source.Response{}, failure
		}
		discard(reply)
		return ch.renewOn401(ctx, h, source.Response{Status: reply.StatusCode, Headers: ch.headersOf(reply)})
	})
}
