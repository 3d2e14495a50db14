package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli/clitest"
	"github.com/pollkeeper/pollkeeper/internal/decide/plan"
	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestSeveralURLsMakeAGroup(t *testing.T) {
	r := execute(t, nil, "", strings.Fields("wait http://h/a http://h/b --need any --timeout 2h --id g --until .ok --result .url --print-spec")...)
	require.Zero(t, r.code, r.stderr)
	assert.JSONEq(t, `{"kind":"group","id":"g","need":"any","budget":{"time":"2h"},"waits":{
		"a":{"url":"http://h/a","state":".ok","success":["true"],"result":".url"},
		"b":{"url":"http://h/b","state":".ok","success":["true"],"result":".url"}}}`, r.stdout)
}

func TestBearerEnvNeedsOneOrigin(t *testing.T) {
	clitest.Isolate(t)
	t.Setenv("TOKEN", "hunter2")
	r := execute(t, assert.AnError, "", "wait", jobURL, "http://127.0.0.1:2/job", "--bearer-env", "TOKEN")
	assert.Equal(t, result{code: 2, stderr: r.stderr}, r)
	assert.Contains(t, r.stderr, "one token would go to both")
	assert.Equal(t, 1, execute(t, assert.AnError, "", "wait", jobURL, jobURL+"2", "--bearer-env", "TOKEN").engines)
}

func TestAMembersSinkMustBeInTheConfig(t *testing.T) {
	clitest.Isolate(t)
	r := execute(t, assert.AnError, `{kind: group, waits: {a: {url: "`+jobURL+`", result: .url, result_sink: out}}}`, "run", "-")
	assert.Equal(t, 2, r.code)
	assert.Contains(t, r.stderr, `waits.a.result_sink: "out" is not defined`)
}

func TestProbeTriesEachMember(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"ok":true,"list":[1],"next":"/two","url":"/file?signature=x"}`)
	}))
	defer server.Close()
	report := probeReport(t, strings.ReplaceAll(`{kind: group, waits: {
		paged: {url: "URL", items: .list, page: {style: url, next: .next}, state: length, success: [1]},
		result: {url: "URL", state: .ok, success: [true], result: .url, result_sink: unset},
		wrong: {url: "URL", state: .ok, success: [true], result: .list}}}`, "URL", server.URL))
	assert.Equal(t, &probe.Job{NextPage: server.URL + "/two"}, report.Members["paged"].Wait)
	assert.Contains(t, report.Members["paged"].Warnings[0], "only the first page")
	assert.Equal(t, strings.TrimPrefix(server.URL, "http://")+"/file", report.Members["result"].Wait.Result)
	assert.True(t, report.Members["result"].Readable)
	assert.False(t, report.Readable)
}

func TestProbeWithAPreset(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"status":"completed","conclusion":"failure"}`)
	}))
	defer server.Close()
	r := execute(t, nil, "", "probe", server.URL, "--preset", "github-run")
	require.Contains(t, r.stdout, "preset: github-run", r.stderr)
	assert.Equal(t, spec.ClassFailure, probeReport(t, r.stdout).Wait.Class)
	assert.Equal(t, []string{"github-run"}, probe.PresetsFor("https://api.github.com/repos/a/b/actions/runs/7"))
	assert.Empty(t, probe.PresetsFor(server.URL))
}

func TestPresetsCompleteByKind(t *testing.T) {
	assert.Contains(t, execute(t, nil, "", "__complete", "wait", "--preset", "").stdout, "github-run\t")
	assert.NotContains(t, execute(t, nil, "", "__complete", "watch", "--preset", "").stdout, "github-run\t")
}

func TestAGroupsPlanAddsUpItsMembers(t *testing.T) {
	const group = `{kind: group, budget: {time: 1m}, waits: {
		a: {url: "http://h/a", preset: github-run, budget: {time: 1h, requests: 20}, poll: {every: 1s}},
		b: {url: "http://h/b", items: .list, state: length, success: [1], failure: [0], budget: {requests: 30}, poll: {every: 1s}}}}`
	var planned plan.Plan
	require.NoError(t, json.Unmarshal([]byte(execute(t, nil, group, "plan", "-", "--json").stdout), &planned))
	assert.EqualValues(t, 50, planned.Group.Load.Worst.Requests)
	assert.Equal(t, "waits.a.budget.time", planned.Warnings[0].Field)
	assert.Regexp(t, `(?s)Preset +github-run.*Validators +none.*Together +for at most 1m`, execute(t, nil, group, "plan", "-").stdout)
}
