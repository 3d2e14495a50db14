package activities

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestAPostObeysMethodsAndRedirects(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			status, _ := strconv.Atoi(r.URL.Query().Get("status"))
			http.Redirect(w, r, to, status)
			return
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "%s %s", r.Method, body)
	}
	api, other := serve(t, echo), serve(t, echo)
	client, err := Config{Credentials: map[string]Credential{
		"read":  {Origins: []string{api}, Bearer: new(secretOf("s"))},
		"write": {Origins: []string{api, other}, Bearer: new(secretOf("s")), Methods: []string{"POST"}},
		"hook":  {URL: new(secretOf(api + "/secret-path"))},
	}}.client(nil)
	require.NoError(t, err)

	for _, tc := range []struct{ credential, method, query, want string }{
		{"read", "POST", "", "methods"},
		{"write", "", "", "methods"},
		{"hook", "", "", "polling needs another kind"},
		{"write", "POST", "status=307&to=" + other, "POST query"},
		{"", "POST", "status=308&to=/", "POST query"},
		{"", "POST", "status=307&to=" + other, "another origin"},
		{"", "POST", "status=302&to=/", "into a GET"},
	} {
		got, failure := client.Do(t.Context(), source.Request{URL: api + "?" + tc.query, Credential: tc.credential, Method: tc.method, Body: []byte("query")})
		if tc.want == "POST query" {
			assert.Equal(t, tc.want, string(got.Body), tc)
		} else if assert.NotNil(t, failure, tc) {
			assert.Contains(t, failure.Message, tc.want)
			assert.Equal(t, tc.query != "", failure.Sent, tc)
		}
	}

	for _, tc := range []struct {
		fetch.Message
		sent bool
	}{
		{fetch.Message{URL: api, Credential: "read"}, true},
		{fetch.Message{URL: api, Credential: "read", Custom: true}, false},
		{fetch.Message{Credential: "hook", Custom: true}, true},
		{fetch.Message{URL: other, Credential: "hook"}, false},
		{fetch.Message{Credential: "write"}, false},
	} {
		got, _ := client.Post(t.Context(), tc.Message)
		assert.Equal(t, tc.sent, got.OK(), tc)
	}
}

func TestReauthenticateActsAsA401(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"error": "expired"}`) })
	reads := 0
	try := workerWith(t, Config{Credentials: map[string]Credential{
		"fixed": {Origins: []string{api}, Bearer: new(secretOf("s"))},
		"changing": {Origins: []string{api}, Bearer: &Secret{Func: func(context.Context) (string, error) {
			reads++
			return strconv.Itoa(reads), nil
		}}},
	}})
	for name, want := range map[string]meter.Result{"": meter.Fatal, "fixed": meter.Fatal, "changing": meter.Stale} {
		for _, state := range []string{".status", ""} {
			task := waitFor(api)
			task.Spec.Credential, task.Spec.State, task.Spec.Classify = name, state, `"reauthenticate"`
			reply := try(task)
			assert.Equal(t, want, reply.Result, name)
			assert.Equal(t, spec.ReasonUnauthorized, reply.Reason)
			assert.True(t, reply.Denied)
		}
	}
}
