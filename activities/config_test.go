package activities

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
)

func TestLoadedConfigSendsEachKindOfCredential(t *testing.T) {
	sent := make(chan string, 1)
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		sent <- r.Header.Get("Authorization") + r.Header.Get("X-Key") + r.URL.RawQuery
	}))
	defer api.Close()
	t.Setenv("TOKEN", "abc")
	folder := t.TempDir()
	for name, text := range map[string]string{
		"key.txt": "def\r\n",
		"token":   "#!/bin/sh\necho $1\n",
		"config.yaml": fmt.Sprintf(`credentials:
  a: {origins: ["%[1]s/"], bearer: {env: TOKEN}}
  b: {origins: ["%[1]s"], header: {name: X-Key, prefix: "Key ", file: key.txt}}
  c: {origins: ["%[1]s"], query: {name: key, command: [./token, ghi]}}
  d: {origins: ["%[1]s"], basic: {user: u, env: TOKEN}}
network: {allow: [127.0.0.0/8, "::1"]}`, api.URL),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o700))
	}
	config, err := LoadConfig(filepath.Join(folder, "config.yaml"))
	require.NoError(t, err)
	client, err := config.client(nil)
	require.NoError(t, err)
	for name, want := range map[string]string{"a": "Bearer abc", "b": "Key def", "c": "key=ghi", "d": "Basic dTphYmM="} {
		_, failure := client.Do(t.Context(), source.Request{URL: api.URL, Credential: name})
		require.Nil(t, failure)
		assert.Equal(t, want, <-sent)
	}
}

func TestConfigFaultsNameTheFieldAndLine(t *testing.T) {
	const ci = "credentials:\n  ci: {origins: ['https://a.test'], "
	for text, want := range map[string]string{
		"credentials:\n  ci: {bearer: {env: A}}":               "credentials.ci.origins",
		"credentials:\n  ci: {origins: [a.test]}":              "http:// or https://",
		"credentials:\n  ci: {origins: ['https://a.test/v1']}": `write "https://a.test"`,
		"credentials:\n  ci: {origins: ['https://*.a.test']}":  "no wildcard",
		"network:\n  deny: ['https://a.test']":                 "network.deny",
		ci + "baerer: {env: A}}":                               "bearer",
		ci + "bearer: {env: A}, basic: {env: A}}":              "exactly one of bearer",
		ci + "bearer: {env: A, file: b}}":                      "exactly one of env",
		ci + "bearer: {env: $A}}":                              "credentials.ci.bearer.env",
		ci + "header: {name: 'X Key', env: A}}":                "credentials.ci.header.name",
		ci + "query: {env: A}}":                                "credentials.ci.query.name",
		ci + "basic: {user: 'a:b', env: A}}":                   "credentials.ci.basic.user",
	} {
		_, err := parseConfig([]byte(text))
		assert.ErrorContains(t, err, want, text)
		assert.ErrorContains(t, err, "line 2", text)
	}
}
