package fetch

import (
	"bytes"
	"io"
	"net/http"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
)

// tokenTransport sends a credential's token requests through the same guard, proxies and TLS settings as any other request.
type tokenTransport struct{ client *Client }

// RoundTrip reads the body too, so that one cut short counts as an outage.
func (t tokenTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	request = request.Clone(ctx)
	request.Header.Set("User-Agent", "pollkeeper")
	request.Header.Set("Accept", "application/json")
	reply, err := t.client.roundTrip(request, false)
	if err != nil {
		return nil, tokenFailure(describe(ctx, err, nil))
	}
	body, _, err := t.client.bodies.read(reply, source.DefaultNeed(reply.StatusCode), false)
	if err != nil {
		return nil, tokenFailure(describeBody(ctx, err, nil))
	}
	reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return reply, nil
}

func tokenFailure(failure *source.Error) error {
	return &credential.Error{Message: "the token endpoint: " + failure.Message, Outage: failure.Kind == source.Network}
}
