package fetch

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
)

// inMemory returns a transport that calls a handler, so that a test may use any name and a fake clock.
func inMemory(handler http.HandlerFunc) http.RoundTripper {
	return transportFunc(func(r *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		handler(recorder, r)
		return recorder.Result(), r.Context().Err()
	})
}

// pausing answers /5/7/ with a redirect to /7/ and Retry-After: 5. Each answer takes a second.
func pausing(w http.ResponseWriter, r *http.Request) {
	time.Sleep(time.Second)
	if pause, rest, ok := strings.Cut(r.URL.Path[1:], "/"); ok {
		w.Header().Set("Retry-After", pause)
		w.Header().Set("X-Poll-Interval", "600")
		http.Redirect(w, r, "/"+rest, http.StatusSeeOther)
	}
}

func TestARedirectsPause(t *testing.T) {
	const s = time.Second
	for name, tc := range map[string]struct {
		path     string
		request  source.Request
		deadline time.Duration
		took     time.Duration
		want     *source.Error // less its message
	}{
		"is waited out":              {path: "/5/7/", took: 15 * s},
		"is unreadable":              {path: "/soon/", took: 2 * s},
		"is no timeout":              {path: "/20/", request: source.Request{Timeout: 3 * s}, took: 22 * s},
		"is no stall":                {path: "/20/", request: source.Request{Timeout: 3 * s, Stream: io.Discard}, took: 22 * s},
		"does not renew the timeout": {path: "/5/5/", request: source.Request{Timeout: 2500 * time.Millisecond}, took: 13 * s, want: &source.Error{Kind: source.Network}},
		"is too long":                {path: "/31/", took: s, want: &source.Error{Kind: source.Postponed, Pause: 31 * s, Redirect: 1}},
		"is too long with another":   {path: "/20/20/", took: 22 * s, want: &source.Error{Kind: source.Postponed, Pause: 20 * s, Redirect: 2}},
		"passes the deadline":        {path: "/5/", deadline: 4 * s, took: s, want: &source.Error{Kind: source.Postponed, Pause: 5 * s, Redirect: 1}},
		"is over":                    {path: "/20/600/5/", request: source.Request{Waited: 2}, took: 9 * s},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, start := t.Context(), time.Now()
				if tc.deadline > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, tc.deadline)
					defer cancel()
				}
				tc.request.URL = "http://api.test" + tc.path
				got, failure := New(Options{Transport: inMemory(pausing)}).Do(ctx, tc.request)
				if failure == nil {
					assert.Equal(t, "http://api.test/", got.URL)
				} else {
					assert.True(t, failure.Sent)
					failure.Sent, failure.Message = false, ""
				}
				assert.Equal(t, tc.want, failure)
				assert.Equal(t, tc.took, time.Since(start))
			})
		})
	}
}

func TestACancelEndsARedirectsPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		start := time.Now()
		time.AfterFunc(3*time.Second, cancel)
		_, failure := New(Options{Transport: inMemory(pausing)}).Do(ctx, source.Request{URL: "http://api.test/20/"})
		assert.Equal(t, &source.Error{Kind: source.Network, Sent: true, Message: "cancelled"}, failure)
		assert.Equal(t, 3*time.Second, time.Since(start))
	})
}

func TestWhereARedirectsCookieGoes(t *testing.T) {
	const home = "https://api.shop.co.uk"
	for name, tc := range map[string]struct{ cookie, target, want string }{
		"its own host":           {"seen=1", home + "/end", "seen=1"},
		"another host":           {"seen=1", "https://cdn.shop.co.uk/end", ""},
		"its domain":             {"seen=1; Domain=shop.co.uk", "https://cdn.shop.co.uk/end", ""},
		"another port":           {"seen=1", home + ":8443/end", ""},
		"a public suffix":        {"seen=1; Domain=co.uk", "https://other.co.uk/end", ""},
		"another path":           {"seen=1; Path=/gate", home + "/end", ""},
		"secure, without TLS":    {"seen=1; Secure", "http://api.shop.co.uk/end", ""},
		"expired":                {"seen=1; Max-Age=0", home + "/end", ""},
		"the secret, at home":    {"key=" + secret, home + "/end", "key=" + secret},
		"the secret, other port": {"key=" + secret, home + ":8443/end", ""},
	} {
		c := withCredential(home, credential.Bearer(), fixed)
		var sent []string
		c.options.Transport = inMemory(func(w http.ResponseWriter, r *http.Request) {
			if sent = append(sent, r.Header.Get("Cookie")); r.URL.Path != "/end" {
				w.Header().Set("Set-Cookie", tc.cookie)
				http.Redirect(w, r, tc.target, http.StatusFound)
			}
		})
		for range 2 {
			get(t, c, source.Request{URL: home + "/gate", Credential: "ci"})
		}
		assert.Equal(t, []string{"", tc.want, "", tc.want}, sent, name)
	}
}

func TestCookiesJoinACredentialsOwn(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gate" {
			w.Header().Set("Set-Cookie", "seen=1; Domain=front.test")
			http.Redirect(w, r, "/", http.StatusFound)
		}
		_, _ = io.WriteString(w, r.Header.Get("Cookie"))
	})
	c := withCredential(api, credential.Header("Cookie", "session="), fixed)
	got := get(t, c, source.Request{URL: api + "/gate", Credential: "ci", Headers: map[string]string{"Host": "www.front.test"}})
	assert.Equal(t, "session=REDACTED; seen=1", string(got.Body))
}

func TestACookieThatAnswersNoCredentialReachesItsDomain(t *testing.T) {
	const home = "https://api.shop.test"
	next := map[string]string{"api.shop.test/": "https://login.shop.test/", "login.shop.test/": "https://cdn.shop.test/", "cdn.shop.test/": home + "/end"}
	c := withCredential(home, credential.Bearer(), fixed)
	var sent []string
	c.options.Transport = inMemory(func(w http.ResponseWriter, r *http.Request) {
		sent = append(sent, r.Header.Get("Cookie"))
		if target := next[r.URL.Host+r.URL.Path]; target != "" {
			w.Header().Set("Set-Cookie", r.URL.Host[:3]+"=1; Domain=shop.test")
			http.Redirect(w, r, target, http.StatusFound)
		}
	})
	get(t, c, source.Request{URL: home + "/", Credential: "ci"})
	assert.Equal(t, []string{"", "", "log=1", "api=1; log=1; cdn=1"}, sent)
}

func TestACookieReplacesACredentialsOfTheSameName(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gate" {
			w.Header().Set("Set-Cookie", "session=new")
			http.Redirect(w, r, "/", http.StatusFound)
		}
		_, _ = io.WriteString(w, r.Header.Get("Cookie"))
	})
	c := withCredential(api, credential.Header("Cookie", `sessions={"a":1}; session=`), fixed)
	assert.Equal(t, `sessions={"a":1}; session=new`, string(get(t, c, source.Request{URL: api + "/gate", Credential: "ci"}).Body))
}
