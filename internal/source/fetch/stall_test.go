package fetch

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func unneeded(int) source.Need { return source.Unneeded }

func TestAnUnneededBodyIsNotWaitedFor(t *testing.T) {
	for name, tc := range map[string]struct {
		status, want int
		header       http.Header
		http2, post  bool
		need         func(int) source.Need
	}{
		"a stream":             {status: 200, want: 200, need: unneeded},
		"a stream over HTTP/2": {status: 200, want: 200, need: unneeded, http2: true},
		"a compressed stream":  {status: 200, want: 200, need: unneeded, header: http.Header{"Content-Encoding": {"gzip"}}},
		"an error's":           {status: 503, want: 503},
		"a redirect's":         {status: 302, want: 204, header: http.Header{"Location": {"/end"}, "Content-Length": {"99"}}},
		"a webhook's":          {status: 200, want: 200, post: true, header: http.Header{"Content-Length": {"99"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/end" {
					w.WriteHeader(http.StatusNoContent)
					return
				}
				for name, values := range tc.header {
					w.Header()[name] = values
				}
				w.WriteHeader(tc.status)
				_, _ = io.WriteString(w, "\x1f")
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			}))
			server.EnableHTTP2 = tc.http2
			server.StartTLS()
			defer server.Close()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()

			c := New(Options{Transport: server.Client().Transport})
			var got source.Response
			var failure *source.Error
			if tc.post {
				got, failure = c.Post(ctx, Message{URL: server.URL})
			} else {
				got, failure = c.Do(ctx, source.Request{URL: server.URL, Need: tc.need})
			}
			require.Nil(t, failure)
			assert.Equal(t, tc.want, got.Status)
			assert.NoError(t, ctx.Err(), "the body was waited for until the deadline")
		})
	}
}

func TestAnOrdinaryUnneededBodyIsReadAndKeepsItsConnection(t *testing.T) {
	defer func(usual time.Duration) { unneededSuccessWait = usual }(unneededSuccessWait)
	unneededSuccessWait = time.Minute
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/", http.StatusFound)
			return
		}
		_ = http.NewResponseController(w).Flush()
		_, _ = io.WriteString(w, r.RemoteAddr)
	})
	c := New(Options{})
	first := get(t, c, source.Request{URL: api, Need: unneeded}).Body
	assert.NotEmpty(t, first)
	assert.Equal(t, first, get(t, c, source.Request{URL: api + "/old", Need: unneeded}).Body)
}
