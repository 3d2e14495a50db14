package credential

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// issuer gives tokens t1, t2 and so on, unless refuse returns a status.
func issuer(t *testing.T, refuse func(*http.Request) (int, string)) (context.Context, *accessToken, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n := requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		if status, code := refuse(r); status != 0 {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = fmt.Fprintf(w, `{"error": %q, "error_description": "hunter22"}`, code)
			return
		}
		_, _ = fmt.Fprintf(w, `{"access_token": "t%d", "expires_in": 3600}`, n)
	}))
	t.Cleanup(server.Close)
	secret := Func(func(context.Context) (string, error) { return "hunter22", nil })
	source := &accessToken{client: OAuth2Client{TokenURL: server.URL, ID: "c", Secret: secret}, now: time.Now}
	return WithTransport(t.Context(), server.Client().Transport), source, &requests
}

func TestTokenIsSharedAndRenewed(t *testing.T) {
	var status atomic.Int32
	ctx, source, requests := issuer(t, func(*http.Request) (int, string) { return int(status.Load()), "" })
	now := time.Now()
	source.now = func() time.Time { return now }
	allGet := func(rejected, want string) {
		var group sync.WaitGroup
		for range 20 {
			group.Go(func() {
				got, err := source.Read(ctx, rejected)
				assert.NoError(t, err)
				assert.Equal(t, want, got)
			})
		}
		group.Wait()
	}
	allGet("", "t1")
	allGet("t1", "t2")
	now = now.Add(3570 * time.Second)
	allGet("", "t3")

	status.Store(503)
	now = now.Add(3570 * time.Second)
	allGet("", "t3")
	assert.EqualValues(t, 4, requests.Load())
	now = now.Add(time.Minute)
	_, err := source.Read(ctx, "")
	assert.ErrorContains(t, err, "HTTP 503")
}

func TestTokenRefusals(t *testing.T) {
	for _, c := range []struct {
		status   int
		code     string
		outage   bool
		requests int32
	}{
		{503, "", true, 1}, {429, "hunter22", true, 1}, {401, "invalid_client", false, 2},
		{400, "invalid_scope", false, 1}, {307, "", false, 1}, {200, "", false, 1},
	} {
		ctx, source, requests := issuer(t, func(*http.Request) (int, string) { return c.status, c.code })
		_, err := source.Read(ctx, "")
		var failure *Error
		require.ErrorAs(t, err, &failure, c)
		assert.Equal(t, c.outage, failure.Outage, c)
		assert.Equal(t, c.requests, requests.Load(), c)
		assert.NotContains(t, failure.Message, "hunter22")
	}
}

func TestTheBodyStyleIsRemembered(t *testing.T) {
	ctx, source, _ := issuer(t, func(r *http.Request) (int, string) {
		if r.PostFormValue("client_secret") != "hunter22" {
			return 401, "invalid_client"
		}
		return 0, ""
	})
	for _, step := range [][2]string{{"", "t2"}, {"t2", "t3"}} {
		got, err := source.Read(ctx, step[0])
		require.NoError(t, err)
		assert.Equal(t, step[1], got)
	}
}
