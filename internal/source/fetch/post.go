package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
)

// Message describes one POST to a webhook.
type Message struct {
	// URL is empty if the credential holds it.
	URL string
	// Credential is the name of a credential that signs or authorises it, or empty.
	Credential string
	// ID identifies the message in its signature. A message that is sent again keeps its ID.
	ID   string
	Body []byte
	// ContentType is that of Body. Empty means application/json.
	ContentType string
	// Custom says that the body is the spec's own and no envelope, so that the methods of a credential or client certificate apply.
	Custom bool
	// Timeout covers the whole request. Zero leaves it to the context.
	Timeout time.Duration
}

// Post sends a message once and follows no redirect. Any HTTP status is a response, of which only
// Status, Headers and Renewed are set.
func (c *Client) Post(ctx context.Context, m Message) (source.Response, *source.Error) {
	request := source.Request{
		Method: http.MethodPost, Body: m.Body, Credential: m.Credential, Timeout: m.Timeout,
		Headers: map[string]string{"Content-Type": cmp.Or(m.ContentType, "application/json")},
	}
	return c.run(ctx, request, func(ctx context.Context, ch *chain) (source.Response, *source.Error) {
		ctx, cancel := ch.limit(ctx)
		defer cancel()
		ch.message = &m
		target, err := ch.webhookURL(ctx)
		if err != nil {
			return source.Response{}, ch.credentialError(err)
		}
		h, reply, failure := ch.send(ctx, target)
		if failure != nil {
			return source.Response{}, failure
		}
		discard(reply)
		return ch.renewOn401(ctx, h, source.Response{Status: reply.StatusCode, Headers: ch.headersOf(reply)})
	})
}

// webhookURL returns the message's URL, or the one that its credential holds.
func (c *chain) webhookURL(ctx context.Context) (target string, err error) {
	switch secret := c.credential != nil && c.credential.IsURL(); {
	case secret && c.message.URL != "":
		return "", errors.New("it holds the webhook's URL, so leave webhook out")
	case !secret && c.message.URL == "":
		return "", errors.New("it is not a url credential, so the target needs a webhook")
	case !secret:
		return c.message.URL, nil
	}
	if c.token, err = c.credential.Token(ctx); err != nil {
		return "", err
	}
	if _, err := weburl.Origin(c.token.Value); err != nil { // The error could quote the secret.
		return "", errors.New("its secret is not an http or https URL")
	}
	return c.token.Value, nil
}
