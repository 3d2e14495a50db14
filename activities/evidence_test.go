package activities

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestNoErrorBodyChangesTheVerdictOrShowsTheCredential(t *testing.T) {
	const token = "s3cr&t<value"
	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte(token), 0o600))
	for want, write := range map[string]http.HandlerFunc{
		"body: in HTML REDACTED": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprint(w, "<p>in HTML "+html.EscapeString(token))
		},
		"body: bad REDACTED": func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, "bad ", r.Header.Get("X-Api-Key")) },
		"x REDA…":            func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, strings.Repeat("x", 195)+" "+token) },
		"body: stalled at…": func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprint(w, "stalled at "+token[:9])
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
		"body: endless endless": func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = fmt.Fprint(w, "endless ")
			}
		},
		"body: not text": func(w http.ResponseWriter, _ *http.Request) {
			file := gzip.NewWriter(w)
			_, _ = fmt.Fprint(file, token)
			_ = file.Close()
		},
	} {
		api := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			write(w, r)
		})
		task := waitFor(api)
		task.Spec.Credential, task.Spec.Headers = "api", map[string]string{"X-Api-Key": "in-the-spec"}
		reply := workerWith(t, Config{Credentials: map[string]Credential{"api": {Origins: []string{api}, Bearer: &Secret{File: file}}}})(task)
		assert.Equal(t, []any{meter.Fatal, spec.ReasonHTTPStatus, "HTTP 400"}, []any{reply.Result, reply.Reason, reply.Cause}, want)
		assert.Contains(t, reply.Evidence, want)
		assert.NotContains(t, reply.Evidence, token[:4])
		assert.Positive(t, reply.Took)
	}
}

func TestABreakerShowsNoRunAnothersBody(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "tenant 7", http.StatusBadGateway) })
	try := workerWith(t, Config{Origins: map[string]Origin{api: {Breaker: &Breaker{Failures: 1}}}})
	assert.Equal(t, "HTTP 502 (body: tenant 7)", try(waitFor(api)).Explained())
	assert.Regexp(t, "circuit breaker .* after HTTP 502$", try(waitFor(api)).Explained())
}
