package fetch

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/source/netguard"
)

const secret = "s3cr/et+value"

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func get(t testing.TB, c *Client, r source.Request) source.Response {
	t.Helper()
	response, failure := c.Do(t.Context(), r)
	require.Nil(t, failure)
	return response
}

func fail(t *testing.T, c *Client, r source.Request) source.Error {
	t.Helper()
	_, failure := c.Do(t.Context(), r)
	require.NotNil(t, failure)
	return *failure
}

// withCredential returns a client whose credential "ci" reads *value.
func withCredential(origin string, scheme credential.Scheme, value func() string) *Client {
	from := credential.Func(func(context.Context) (string, error) { return value(), nil })
	return New(Options{Credentials: map[string]*credential.Credential{"ci": credential.New([]string{origin}, from, scheme)}})
}

func fixed() string { return secret }

func TestCredentialStaysOnItsOrigin(t *testing.T) {
	for _, scheme := range []credential.Scheme{credential.Bearer(), credential.Query("key"), credential.Basic("bot")} {
		other := serve(t, func(w http.ResponseWriter, r *http.Request) {
			assert.NotContains(t, r.RequestURI, "s3cr")
			assert.False(t, r.URL.Query().Has("key"))
			assert.NotEqual(t, "front.test", r.Host)
			assert.Equal(t, http.Header{"Accept": {"*/*"}, "Accept-Encoding": {"gzip, deflate, br, zstd"}, "User-Agent": {"pollkeeper"}}, r.Header)
			w.WriteHeader(http.StatusTeapot)
		})
		home := serve(t, func(w http.ResponseWriter, r *http.Request) {
			assert.True(t, r.Header.Get("Authorization") != "" || r.URL.Query().Get("key") == secret)
			assert.Equal(t, "front.test", r.Host)
			http.Redirect(w, r, other+"/?"+r.URL.RawQuery+"&back="+url.QueryEscape(r.RequestURI), http.StatusFound)
		})
		c := withCredential(home, scheme, fixed)
		assert.Equal(t, 418, get(t, c, source.Request{URL: home, Credential: "ci", Headers: map[string]string{"host": "front.test"}}).Status)
		assert.Equal(t, 418, get(t, c, source.Request{URL: other, Credential: "ci", Foreign: true}).Status)
		assert.Equal(t, source.Error{Kind: source.Refused, Message: `credential "ci" does not list ` + other + " in its origins"}, fail(t, c, source.Request{URL: other, Credential: "ci"}))
		assert.Equal(t, source.Error{Kind: source.Credential, Message: `the worker's config has no credential "cd"; did you mean "ci"?`}, fail(t, c, source.Request{URL: home, Credential: "cd"}))
		assert.True(t, c.Lists("ci", home))
		assert.False(t, c.Lists("ci", other))
	}
}

func TestEchoesAreRedacted(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Link"] = []string{r.RequestURI, "b"}
		w.Header().Set("ETag", secret)
		_, _ = io.WriteString(w, r.URL.Query().Get("key"))
	})
	got := get(t, withCredential(api, credential.Query("key"), fixed), source.Request{URL: api + "/?key=REDACTED&q=a b", Credential: "ci"})
	assert.Equal(t, "REDACTED", string(got.Body))
	assert.Equal(t, "/?q=a%20b&key=REDACTED, b", got.Headers["link"])
	assert.Equal(t, api+"/?q=a b", got.URL)
	assert.True(t, got.Validators.IsZero())
}

func TestRenewedOnlyIfTheSecretChanged(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	reads := 0
	c := withCredential(api, credential.Bearer(), func() string { reads++; return fmt.Sprint(min(reads, 2)) })
	assert.True(t, get(t, c, source.Request{URL: api, Credential: "ci"}).Renewed)
	assert.False(t, get(t, c, source.Request{URL: api, Credential: "ci"}).Renewed)
}

func TestRedirectsAndValidators(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/bad":
			http.Redirect(w, r, "mailto:nobody", http.StatusFound)
		case r.URL.Path != "/":
			assert.Empty(t, r.Header.Get("If-None-Match"))
			http.Redirect(w, r, strings.TrimSuffix(r.URL.Path, "x"), http.StatusFound)
		case r.Header.Get("If-None-Match") == `W/"é"`:
			w.WriteHeader(http.StatusNotModified)
		default:
			w.Header().Set("ETag", `W/"é"`)
		}
	})
	c := New(Options{})
	first := get(t, c, source.Request{URL: api + "/xxxxx"})
	second := get(t, c, source.Request{URL: api + "/x", Validators: first.Validators})
	assert.False(t, first.Conditional)
	assert.True(t, second.Conditional)
	assert.Equal(t, 304, second.Status)
	assert.Equal(t, first.Validators, second.Validators)
	assert.Equal(t, source.Error{Kind: source.Redirects, Sent: true, Message: "more than 5 redirects"}, fail(t, c, source.Request{URL: api + "/xxxxxx"}))
	assert.Equal(t, source.Redirects, fail(t, c, source.Request{URL: api + "/bad"}).Kind)
}

func TestFailuresAreShortAndSorted(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/slow":
			<-r.Context().Done()
		case "/short":
			w.Header().Set("Content-Length", "10")
		case "/headers":
			w.Header().Set("X-Big", strings.Repeat("x", 2*maxHeaderBytes))
		case "/garbage":
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, r.RequestURI+"\r\n\r\n")
			_ = conn.Close()
		}
	})
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	c := New(Options{})
	assert.Equal(t, source.Error{Kind: source.Network, Sent: true, Message: "no answer within 20ms"}, fail(t, c, source.Request{URL: api + "/slow", Timeout: 20 * time.Millisecond}))
	assert.Equal(t, source.Error{Kind: source.Network, Sent: true, Message: "the body was cut short"}, fail(t, c, source.Request{URL: api + "/short"}))
	assert.Equal(t, source.Error{Kind: source.Network, Sent: true, Message: "malformed HTTP response"}, fail(t, c, source.Request{URL: api + "/garbage?key=1"}))
	assert.Equal(t, source.HeadersTooLarge, fail(t, c, source.Request{URL: api + "/headers"}).Kind)
	assert.Equal(t, source.Certificate, fail(t, c, source.Request{URL: secure.URL}).Kind)
	secure.Close()
	assert.Equal(t, source.Error{Kind: source.Network, Sent: true, Absent: true, Unreached: true, Message: "connection refused"}, fail(t, c, source.Request{URL: secure.URL + "?key=1"}))
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func denying(t *testing.T, host string) netguard.Guard {
	rule, err := netguard.ParseRule(host)
	require.NoError(t, err)
	return netguard.Guard{Deny: []netguard.Rule{rule}}
}

func TestGuardChecksNamesUnderAHostsTransport(t *testing.T) {
	calls := 0
	c := New(Options{Guard: denying(t, "b.invalid"), Transport: transportFunc(func(*http.Request) (*http.Response, error) {
		calls++
		return &http.Response{StatusCode: http.StatusFound, Header: http.Header{"Location": {"http://b.invalid"}}}, nil
	})})
	assert.Equal(t, source.Error{Kind: source.Refused, Message: "b.invalid is denied by network.deny"}, fail(t, c, source.Request{URL: "http://b.invalid"}))
	assert.Equal(t, source.Error{Kind: source.Refused, Sent: true, Message: "b.invalid is denied by network.deny"}, fail(t, c, source.Request{URL: "http://a.invalid"}))
	assert.Equal(t, 1, calls)
}

func TestProxyIsUsedAndNotGuarded(t *testing.T) {
	var calls atomic.Int32
	t.Setenv("HTTP_PROXY", serve(t, func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		_, _ = io.WriteString(w, r.RequestURI)
	}))
	t.Setenv("http_proxy", "")
	t.Setenv("NO_PROXY", "other.invalid")
	t.Setenv("no_proxy", "")
	only, err := netguard.ParseRule("a.invalid")
	require.NoError(t, err)
	c := New(Options{Guard: netguard.Guard{Allow: []netguard.Rule{only}}})
	assert.Equal(t, "http://a.invalid/x", string(get(t, c, source.Request{URL: "http://a.invalid/x"}).Body))
	assert.Equal(t, source.Refused, fail(t, c, source.Request{URL: "http://b.invalid"}).Kind)
	assert.EqualValues(t, 1, calls.Load())
}
