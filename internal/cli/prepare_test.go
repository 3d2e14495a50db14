package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/fixture/fakeapi"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
)

func TestPlanSays(t *testing.T) {
	for fields, want := range map[string]string{
		"kind: watch, budget: {polls: 10}":                             "about 40 queries a run",
		"kind: watch":                                                  "only fails the poll for 15m",
		"kind: watch, items: .a, order: newest_first":                  "without updated edits deep in the list are unseen",
		"kind: watch, dedup: {max_keys: 7}":                            "up to 7 keys; store: true has no cap",
		"kind: watch, store: true, retain: 2d":                         "with no cap Store keys and events are in the worker's store; delivered events are kept for 2d",
		"kind: watch, store: true, items: .a, changes: [new, deleted]": "if over 50% of the keys",
		"kind: watch, items: .a":                                       "set page.by_position",
		"kind: watch, items: .a, page: {by_position: true}":            "counts rows or pages, so a later poll reads again",
		"kind: watch, items: .a, page: {by_position: false}":           "nothing is read again",
		"kind: wait, items: .a, state: length, success: [a]":           "a second walk, in the same poll, agrees",
	} {
		r := execute(t, assert.AnError, `{url: "`+jobURL+`", `+fields+"}", "plan", "-")
		require.Equal(t, exit.OK, r.code, r.stderr)
		assert.Contains(t, strings.Join(strings.Fields(r.stdout), " "), want, fields)
	}
}

func probeReport(t *testing.T, written string) (report probe.Report) {
	t.Helper()
	r := execute(t, nil, written, "probe", "-", "--json")
	require.NoError(t, json.Unmarshal([]byte(r.stdout), &report), r.stderr)
	assert.Equal(t, map[bool]int{true: 0, false: 5}[report.Readable], r.code)
	return report
}

func TestProbeSuggestsASpecForEachFixtureRoute(t *testing.T) {
	server := httptest.NewServer(fakeapi.New())
	defer server.Close()
	for path, want := range map[string]string{
		"/jobs/pass/1": "success", "/jobs/fail/1": "failure", "/jobs/flaky/1": "success", "/jobs/throttled/1": "success",
		"/jobs/stall/1": "pending", "/jobs/unknown/1": "pending", "/services/1/healthz": "success", "/healthz": "success",
		"/resource": "1 items", "/": "1 items", "/items": "2 items", "/stream": "3 items", "/late/1": "5 items",
	} {
		suggested := execute(t, nil, "", "probe", server.URL+path)
		require.Zero(t, suggested.code, suggested.stderr)
		assert.Zero(t, suggested.engines)
		var last probe.Report
		for range 6 {
			last = probeReport(t, suggested.stdout)
		}
		if last.Wait != nil {
			assert.Equal(t, want, string(last.Wait.Class), path)
		} else {
			assert.Equal(t, want, fmt.Sprint(last.Watch.Count, " items"), path)
		}
	}
}

func TestProbeSuggestionWalksEveryPage(t *testing.T) {
	server := httptest.NewServer(fakeapi.New())
	defer server.Close()
	written := execute(t, nil, "", "probe", server.URL+"/items").stdout
	var keys []string
	for url := server.URL + "/items"; url != "" && len(keys) < 10; {
		page := probeReport(t, strings.Replace(written, server.URL+"/items", url, 1)).Watch
		for _, item := range page.First {
			keys = append(keys, item.Key)
		}
		url = page.NextPage
	}
	assert.Equal(t, []string{"0", "1", "2", "3", "4", "5"}, keys)
}

func TestProbeMakesOneRequestAndShowsNoSecret(t *testing.T) {
	t.Setenv("PROBE_TOKEN", "hunter2hunter2")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("ETag", r.Header.Get("Authorization"))
		_, _ = fmt.Fprintf(w, `{"items":[{"id":"%s %s\u001b[2J"}],"next":"/?p=2"}`, r.Header.Get("Authorization"), r.Header.Get("X-Team"))
	}))
	defer server.Close()
	r := execute(t, nil, "", "probe", server.URL, "--bearer-env", "PROBE_TOKEN", "-H", "X-Team: blue")
	assert.Zero(t, r.code)
	assert.EqualValues(t, 1, requests.Load())
	assert.Contains(t, r.stderr, "Bearer REDACTED blue")
	assert.Contains(t, r.stdout, "X-Team: blue")
	assert.NotRegexp(t, "hunter2|\x1b", r.stdout+r.stderr)
}

func TestPlanStatesValuesWithin80Columns(t *testing.T) {
	r := execute(t, nil, `{kind: watch, url: "https://api.test/x", items: .data, key: .uuid, poll: {every: 45s}, dedup: {window: 7m},
		page: {style: offset, param: skip}, statuses: {501: fatal}, wake: {sink: nudge, quiet: {from: "23:00", to: "07:00"}}}`, "plan", "-")
	require.Zero(t, r.code, r.stderr)
	for _, want := range []string{"45s", "49.5s", "ETag", ".uuid", "7m", "429, 500, 502-599", "2s, 4s, 8s, 16s", "nudge", "23:00", "1920 polls", "page.style:"} {
		assert.Contains(t, r.stdout, want)
	}
	assert.NotRegexp(t, `.{81}`, r.stdout)
}

func TestProbeShowsItsPolls(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"v1"`); r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		_, _ = fmt.Fprint(w, `[{"id": "a", "key": "`+r.Header.Get("Authorization")+`"}]`)
	}))
	defer server.Close()
	t.Setenv("PROBE_TOKEN", "tok3n-of-this-test")
	written := "{kind: watch, url: " + server.URL + ", items: ., poll: {every: 100ms}}"

	r := execute(t, nil, written, "probe", "-", "--polls", "2", "-v", "--bearer-env", "PROBE_TOKEN")

	require.Equal(t, exit.OK, r.code, r.stderr)
	for _, want := range []string{"> GET " + server.URL, "< HTTP 200 in ", "Bearer REDACTED", "1 would go out", `> if-none-match: "v1"`, "< HTTP 304 in ", "0 would go out"} {
		assert.Contains(t, r.stdout, want)
	}
	assert.NotContains(t, r.stdout, "tok3n")
	assert.NotContains(t, execute(t, nil, written, "probe", "-", "--polls", "1").stdout, "> GET")
	for _, args := range [][]string{{"-", "--polls", "0"}, {"-", "--polls", "101"}, {server.URL, "-v"}} {
		assert.Equal(t, exit.Usage, execute(t, nil, written, append([]string{"probe"}, args...)...).code, args)
	}
}

func TestPlanSaysWhereThePositionOfAPageIsSent(t *testing.T) {
	const posted = "method: POST, read_only: true, body: '{at: $page}', "
	for fields, want := range map[string]string{
		"page: {style: cursor, next: .next, param: at}": "sends the cursor .next as ?at=",
		posted + "page: {style: cursor, next: .next}":   "sends the cursor .next as the body's $page",
		posted + "page: {style: offset}":                "by offset in the body's $page, from 0",
	} {
		r := execute(t, nil, "{kind: watch, url: "+jobURL+", items: .data, "+fields+"}", "plan", "-")
		assert.Contains(t, r.stdout, want, r.stderr)
	}
}
