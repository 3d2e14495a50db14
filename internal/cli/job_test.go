package cli

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli/clitest"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
)

func TestFlagsBecomeAWaitThatOwnsItsJob(t *testing.T) {
	for args, want := range map[string]string{
		"--submit http://a/jobs --submit-method PUT --submit-body {} --idempotency-header K --poll-url .u --abandon POST --abandon-url .c -- echo": `{"kind":"wait",
			"submit":{"url":"http://a/jobs","method":"PUT","body":"{}","idempotency_header":"K","poll_url":".u"},"abandon":{"method":"POST","url":".c"}}`,
		"http://a/status --submit http://a/jobs":       `{"kind":"wait","url":"http://a/status","submit":{"url":"http://a/jobs"}}`,
		"--submit http://a/r --preset azure-operation": `{"kind":"wait","preset":"azure-operation","submit":{"url":"http://a/r"}}`,
		"http://a http://b --abandon DELETE": `{"kind":"group","waits":{
			"a":{"url":"http://a","abandon":{"method":"DELETE"}},"b":{"url":"http://b","abandon":{"method":"DELETE"}}}}`,
	} {
		r := execute(t, assert.AnError, "", strings.Fields("wait --print-spec "+args)...)
		require.Equal(t, exit.OK, r.code, r.stderr)
		assert.JSONEq(t, want, r.stdout, args)
	}
}

func TestBadJobFlagsExit2BeforeTheEngineStarts(t *testing.T) {
	clitest.Isolate(t)
	t.Setenv("TOKEN", "t")
	for args, want := range map[string]string{
		"--submit http://a":                             "--poll-url: is required",
		"--submit a --poll-url .u":                      "--submit: ",
		"http://a --submit http://a --poll-url .u":      "--poll-url: takes the place",
		"http://a --poll-url .u":                        "need --submit",
		"http://a --abandon-url .u":                     "needs --abandon",
		"http://a --abandon STOP":                       "--abandon: must be POST",
		"http://a --abandon GET":                        "set --abandon-url",
		"http://a --abandon DELETE --max-requests 2":    "--max-requests: must allow more",
		"http://a --submit http://a --submit-body {":    "--submit-body: ",
		"http://a http://b --submit http://a":           "starts one job",
		"http://a --submit http://b --bearer-env TOKEN": "one token would go to both",
	} {
		r := execute(t, assert.AnError, "", strings.Fields("wait "+args)...)
		assert.Equal(t, exit.Usage, r.code, args)
		assert.Contains(t, r.stderr, want, args)
	}
}

func TestProbeNeverSubmitsOrAbandons(t *testing.T) {
	t.Setenv("TOKEN", "t")
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "GET /status", r.Method+" "+r.URL.Path)
		_, _ = w.Write([]byte(`{"s":"done"}`))
	}))
	defer api.Close()
	for _, c := range []struct {
		fields, want string
		code         int
	}{
		{`submit: {url: "API/jobs", body: "{n: 1}", poll_url: .u}`, `(not sent) Body {"n":1} Warning nothing was requested`, exit.OK},
		{`submit: {url: "API/jobs", keep: .id}, url: "API/other"`, "nothing was requested", exit.OK},
		{`submit: {url: "API/jobs"}, url: "API/status"`, "a success before any submit", exit.OK},
		{`submit: {url: "API/jobs", body: "1 + {}", poll_url: .u}`, "submit.body failed", exit.ObservationError},
	} {
		wait := "{kind: wait, state: .s, success: [done], abandon: {}, " + strings.ReplaceAll(c.fields, "API", api.URL) + "}"
		r := execute(t, assert.AnError, wait, "probe", "-", "--bearer-env", "TOKEN")
		assert.Equal(t, c.code, r.code, r.stderr)
		assert.Contains(t, strings.Join(strings.Fields(r.stdout), " "), c.want)
	}
}

func TestThePlanOfAJob(t *testing.T) {
	r := execute(t, assert.AnError, `{kind: wait, budget: {requests: 6}, abandon: {},
		submit: {url: "https://a/jobs", poll_url: .u, headers: {X-Api-Key: hunter2}}}`, "plan", "-")
	require.Equal(t, exit.OK, r.code, r.stderr)
	for _, want := range []string{"Submit POST https://a/jobs", "never repeated", "Abandon DELETE the polled URL", "When quiet 3 polls, 6 requests", "looks like a secret"} {
		assert.Contains(t, strings.Join(strings.Fields(r.stdout), " "), want)
	}
	assert.NotContains(t, r.stdout, "hunter2")
}
