package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

type recorder struct {
	err    error
	pushed []string
}

func (r *recorder) Push(_ context.Context, id string, items ...json.RawMessage) (spec.Pushed, error) {
	for _, item := range items {
		r.pushed = append(r.pushed, id+" "+string(item))
	}
	return spec.Pushed{}, r.err
}

func TestHandler(t *testing.T) {
	const body = `{"type":"order.paid","data":{"id":9007199254740993}}`
	item := []string{`orders {"id":9007199254740993}`}
	ours, err := webhooks.NewWebhookRaw([]byte("our secret"))
	require.NoError(t, err)
	theirs, err := webhooks.NewWebhookRaw([]byte("another secret"))
	require.NoError(t, err)

	for name, c := range map[string]struct {
		signer  *webhooks.Webhook
		body    string
		age     time.Duration
		pushErr error
		status  int
		pushed  []string
	}{
		"signed":       {signer: ours, body: body, status: 204, pushed: item},
		"push fails":   {signer: ours, body: body, pushErr: context.DeadlineExceeded, status: 503, pushed: item},
		"wrong secret": {signer: theirs, body: body, status: 401},
		"old":          {signer: ours, body: body, age: time.Hour, status: 401},
		"no item":      {signer: ours, body: `{"data":null}`, status: 400},
		"too large":    {signer: ours, body: strings.Repeat(" ", maxBodyBytes) + body, status: 413},
	} {
		t.Run(name, func(t *testing.T) {
			sent := time.Now().Add(-c.age)
			signature, err := c.signer.Sign("message-1", sent, []byte(c.body))
			require.NoError(t, err)
			request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body))
			request.Header.Set(webhooks.HeaderWebhookID, "message-1")
			request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(sent.Unix(), 10))
			request.Header.Set(webhooks.HeaderWebhookSignature, signature)

			response, client := httptest.NewRecorder(), &recorder{err: c.pushErr}
			handler{ours, client, "orders"}.ServeHTTP(response, request)
			assert.Equal(t, c.status, response.Code)
			assert.Equal(t, c.pushed, client.pushed)
		})
	}
}
