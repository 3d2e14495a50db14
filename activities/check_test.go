package activities

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/spec"
)

func probed(t *testing.T, config Config, w spec.Wait) (report probe.Report) {
	encoded, err := Probe(t.Context(), config, w)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &report))
	return report
}

func TestPortsObeyTheNetworkRules(t *testing.T) {
	own := httptest.NewServer(nil)
	defer own.Close()
	for _, scheme := range []string{"tcp", "postgres", "postgresql", "redis", "grpc", "grpcs"} {
		gone := spec.Wait{Endpoint: spec.Endpoint{URL: scheme + "://" + own.Listener.Addr().String()}, Gone: true}
		report := probed(t, Config{Network: Network{Deny: []string{"127.0.0.0/8"}}}, gone)
		assert.Equal(t, spec.ReasonRefused, report.Reason, scheme)
		assert.Contains(t, report.Why, "network.deny", scheme)
	}
}

func TestOnlyTheAddressItselfCanBeGone(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	redirecting := httptest.NewServer(http.RedirectHandler(closed.URL, http.StatusFound))
	defer redirecting.Close()
	deadProxy := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: closed.Listener.Addr().(*net.TCPAddr).String()})}
	isGone := func(config Config, url string) bool {
		job := probed(t, config, spec.Wait{Endpoint: spec.Endpoint{URL: url}, Gone: true}).Wait
		return job != nil && job.Class == spec.ClassSuccess
	}
	assert.True(t, isGone(Config{}, closed.URL))
	assert.False(t, isGone(Config{}, redirecting.URL))
	assert.False(t, isGone(Config{Transport: deadProxy}, redirecting.URL))
}

func TestCheckFuncHasTypes(t *testing.T) {
	type stack struct {
		Name string `json:"name"`
	}
	config := Config{Checks: map[string]Check{
		"echo": CheckFunc(func(_ context.Context, s stack) (stack, error) { return s, nil }),
		"raw":  CheckFunc(func(context.Context, struct{}) ([]byte, error) { return []byte(`{"name": "raw"}`), nil }),
	}}
	try := func(name string, args spec.Args) probe.Report {
		return probed(t, config, spec.Wait{Endpoint: spec.Endpoint{Check: name, Args: args}, State: ".name", Success: []string{"web"}})
	}
	assert.Equal(t, spec.ClassSuccess, try("echo", spec.ArgsOf(stack{"web"})).Wait.Class)
	assert.Equal(t, "raw", try("raw", "").Wait.State)
	misspelt := try("echo", `{"nam": "web"}`)
	assert.Equal(t, spec.ReasonCheckFailed, misspelt.Reason)
	assert.Contains(t, misspelt.Why, `unknown field "nam"`)
}

func TestMistakesInChecksAndTheirOrigins(t *testing.T) {
	for text, want := range map[string]string{
		`checks: {a: {}}`:                                               "checks.a: set command",
		`checks: {a: {command: [""]}}`:                                  "must start with a program",
		`checks: {"a b": {command: [x]}}`:                               "a name has",
		`files: [""]`:                                                   "files",
		`origins: {"check:a": {rate: 1/s}}`:                             `checks has no "a"`,
		`origins: {"tcp://db": {rate: 1/s}}`:                            "needs a port",
		`origins: {"file:///tmp": {rate: 1/s}}`:                         `write "file://"`,
		`origins: {"redis://db": {tls: {ca: x}}}`:                       "https:// or grpcs://",
		`origins: {"postgres://db": {}, "postgresql://DB:5432": {}}`:    "listed twice",
		`credentials: {a: {origins: ["redis://db"], bearer: {env: X}}}`: "origins",
	} {
		_, err := parseConfig([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestPathsOfChecksAndFilesStartAtTheConfig(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "worker.yaml")
	require.NoError(t, os.WriteFile(path, []byte("{files: [drop], checks: {a: {command: [./status, ./arg]}}}"), 0o600))
	config, err := LoadConfig(path)
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(folder, "drop")}, config.Files)
	assert.Equal(t, []string{filepath.Join(folder, "status"), "./arg"}, config.Checks["a"].Command)
}
