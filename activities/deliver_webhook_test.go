package activities

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const signingKey = "YSBrZXkgdGhhdCBpcyBvbmx5IGZvciB0ZXN0cw=="

type posted struct {
	*http.Request
	body []byte
}

func receiver(t *testing.T, answer http.HandlerFunc) (string, chan posted) {
	posts := make(chan posted, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		posts <- posted{r, body}
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, posts
}

func accept(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }

func secretOf(value string) Secret {
	return Secret{Func: func(context.Context) (string, error) { return value, nil }}
}

func TestWebhookIsSigned(t *testing.T) {
	url, posts := receiver(t, accept)
	verifier, err := webhooks.NewWebhook(signingKey)
	require.NoError(t, err)
	send := func(secret string, batch int) string {
		config := Config{Credentials: map[string]Credential{"hook": {Origins: []string{url}, Signing: new(secretOf(secret))}}}
		require.Equal(t, wire.SendResult{Delivered: batch}, deliverTo(t, config, spec.Target{Webhook: url, Credential: "hook"}, batch))
		post := <-posts
		assert.NoError(t, verifier.Verify(post.body, post.Header))
		assert.Equal(t, "POST application/json", post.Method+" "+post.Header.Get("Content-Type"))
		assert.Equal(t, batch, strings.Count(string(post.body), exactItem))
		return post.Header.Get("Webhook-Id")
	}
	id := send("whsec_"+signingKey+"\r\n", 2)
	assert.Equal(t, id, send(signingKey, 2))
	assert.NotEqual(t, id, send(signingKey, 3))
}

func TestWebhookCredentials(t *testing.T) {
	url, posts := receiver(t, accept)
	origins, secret := []string{url}, secretOf("plain text!")
	config := Config{Credentials: map[string]Credential{
		"bearer": {Origins: origins, Bearer: &secret},
		"header": {Origins: origins, Header: &HeaderCredential{Name: "X-Key", Secret: secret}},
		"query":  {Origins: origins, Query: &QueryCredential{Name: "key", Secret: secret}},
		"basic":  {Origins: origins, Basic: &BasicCredential{User: "u", Secret: secret}},
		"plain":  {Origins: origins, Signing: &secret},
		"other":  {Origins: []string{"https://a.test"}, Signing: new(secretOf(signingKey))},
	}}
	for name, want := range map[string]string{"bearer": "Bearer plain text!", "header": "plain text!", "query": "plain text!", "basic": "Basic dTpwbGFpbiB0ZXh0IQ=="} {
		require.Equal(t, wire.SendResult{Delivered: 3}, deliverTo(t, config, spec.Target{Webhook: url, Credential: name}, 100))
		post := <-posts
		assert.Equal(t, want, post.Header.Get("Authorization")+post.Header.Get("X-Key")+post.URL.Query().Get("key"))
	}
	for name, want := range map[string]string{"plain": `"whsec_" and then base64`, "other": "does not list", "baerer": `did you mean "bearer"?`} {
		result := deliverTo(t, config, spec.Target{Webhook: url, Credential: name}, 100)
		assert.Zero(t, result.Delivered)
		assert.Contains(t, result.Refusal, want)
		assert.NotContains(t, result.Refusal, "plain text!")
	}
	client, err := config.client(nil)
	require.NoError(t, err)
	_, failure := client.Do(t.Context(), source.Request{URL: url, Credential: "plain"})
	require.NotNil(t, failure)
	assert.Equal(t, source.Credential, failure.Kind)
	assert.Contains(t, failure.Message, "only signs webhooks")
	assert.Empty(t, posts)
}

func TestWebhookTriesARenewedCredential(t *testing.T) {
	url, posts := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer xx" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	secret := Secret{Func: func(context.Context) (string, error) { return strings.Repeat("x", len(posts)+1), nil }}
	config := Config{Credentials: map[string]Credential{"a": {Origins: []string{url}, Bearer: &secret}}}
	assert.Equal(t, wire.SendResult{Delivered: 3}, deliverTo(t, config, spec.Target{Webhook: url, Credential: "a"}, 100))
	assert.Len(t, posts, 2)
}

func TestWebhookRefusals(t *testing.T) {
	url, posts := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/here", http.StatusTemporaryRedirect)
		case "/busy":
			w.Header().Set("Retry-After", "90")
			http.Error(w, r.URL.String(), http.StatusTooManyRequests)
		case "/gone":
			w.WriteHeader(http.StatusGone)
		case "/dropped":
			panic(http.ErrAbortHandler)
		}
	})
	for path, want := range map[string]wire.SendResult{
		"/moved":   {Refusal: "HTTP 307; a redirect is not followed, so give the final URL"},
		"/busy":    {Refusal: "HTTP 429", RetryAfter: 90 * time.Second},
		"/gone":    {Refusal: "HTTP 410", Final: true},
		"/dropped": {Refusal: "the connection closed before a reply"},
	} {
		want.Refusal = "webhook " + url + ": " + want.Refusal
		want.Refused = firstOfThree
		assert.Equal(t, want, deliverTo(t, Config{}, spec.Target{Webhook: url + path + "?token=hush"}, 100))
	}
	assert.Len(t, posts, 4)
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestWebhookObeysTheNetworkRules(t *testing.T) {
	var hosts []string
	config := Config{Network: Network{Deny: []string{"denied.test"}}, Transport: transportFunc(func(r *http.Request) (*http.Response, error) {
		hosts = append(hosts, r.URL.Host)
		return &http.Response{StatusCode: http.StatusOK}, nil
	})}
	assert.Equal(t, wire.SendResult{Delivered: 3}, deliverTo(t, config, spec.Target{Webhook: "https://allowed.test"}, 100))
	assert.Contains(t, deliverTo(t, config, spec.Target{Webhook: "https://denied.test"}, 100).Refusal, "network.deny")
	assert.Equal(t, []string{"allowed.test"}, hosts)
}

func TestWebhookURLFromACredential(t *testing.T) {
	url, posts := receiver(t, http.NotFound)
	config := Config{Credentials: map[string]Credential{"chat": {URL: new(secretOf(url + "/hush"))}}}
	assert.Equal(t, `webhook of credential "chat": HTTP 404`, deliverTo(t, config, spec.Target{Credential: "chat"}, 3).Refusal)
	assert.Equal(t, "/hush", (<-posts).URL.Path)
}
