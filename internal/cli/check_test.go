package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli/clitest"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
)

func TestFlagsBecomeAWaitForACheck(t *testing.T) {
	const twoURLs = `{"kind":"group","waits":{"a":{"url":"http://a"},"b":{"url":"http://b"}}}`
	for args, want := range map[string]string{
		"wait --print-spec tcp://db:1 --gone -- echo --hi":     `{"kind":"wait","url":"tcp://db:1","gone":true}`,
		`wait --print-spec --check c --args {"n":1} -- echo`:   `{"kind":"wait","check":"c","args":{"n":1}}`,
		"watch --print-spec --check c":                         `{"kind":"watch","check":"c"}`,
		"wait --print-spec -- http://a":                        `{"kind":"wait","url":"http://a"}`,
		"wait --print-spec http://a --":                        `{"kind":"wait","url":"http://a"}`,
		"wait --print-spec -- http://a http://b":               twoURLs,
		"wait --print-spec http://a -- http://b":               twoURLs,
		"wait --print-spec http://a http://b -- curl http://c": twoURLs,
		"wait --print-spec postgres://db redis://cache:7 file:///tmp/up": `{"kind":"group","waits":{
			"postgres-db":{"url":"postgres://db"},"redis-cache:7":{"url":"redis://cache:7"},"file-tmp-up":{"url":"file:///tmp/up"}}}`,
		"wait --print-spec http://a --until .done//($status>=400)": `{"kind":"wait","url":"http://a","state":".done//($status>=400)","success":["true"]}`,
		"wait --print-spec http://a --until $status!=404":          `{"kind":"wait","url":"http://a","state":"$status!=404","success":["true"]}`,
	} {
		r := execute(t, assert.AnError, "", strings.Fields(args)...)
		require.Equal(t, exit.OK, r.code, r.stderr)
		assert.JSONEq(t, want, r.stdout, args)
	}
}

func TestABadCheckExits2BeforeTheEngineStarts(t *testing.T) {
	clitest.Isolate(t)
	clitest.Write(t, "config.yaml", "checks: {stack: {command: [cat]}}")
	clitest.Write(t, "watch.yaml", "{kind: watch, check: stack}")
	for args, want := range map[string]string{
		"wait http://a --until $status==404":                "use --gone",
		"wait http://a --until $status|IN(404,410)":         "use --gone",
		"wait http://a --until (400<=$status)":              "use --gone",
		"wait http://a --state-expr $status --success 410":  "use --gone",
		"wait http://a --until $status==503":                "statuses: {503: success}",
		"wait http://a --gone --until .x":                   "--gone: turns a health check round",
		"wait tcp://db:1 --until .x":                        "--until: cannot go with a tcp URL",
		"wait http://a tcp://db:1 -H A:b":                   "--header: cannot go with a tcp URL",
		"wait redis://db --bearer-env HOME":                 "--bearer-env is for an http",
		"wait http://a tcp://db":                            "URL 2: the URL needs a port",
		"wait http://a --check stack":                       "takes the place of a URL",
		"wait http://a --args 1":                            "needs --check",
		"wait --check stack --args {":                       "--args: must be JSON",
		"wait --check stack --need any":                     "--need is for several URLs",
		"wait --check stack":                                "give --config a file that lists it under checks",
		"watch --check stak --config config.yaml --state s": `did you mean "stack"`,
		"wait -- echo":                                      "URL: must be",
		"wait http://a --detach -- echo":                    "nothing stays to run",
		"run watch.yaml --config config.yaml -- echo":       "is for a wait or group",
		"watch tcp://db:1":                                  "is for a wait",
	} {
		r := execute(t, assert.AnError, "", strings.Fields(args)...)
		assert.Equal(t, exit.Usage, r.code, args)
		assert.Contains(t, r.stderr, want, args)
	}
}

func TestProbeSuggestsASpecForAFileOrACheck(t *testing.T) {
	clitest.Isolate(t)
	clitest.Write(t, "config.yaml", "checks: {echo: {command: [cat]}}")
	path, err := filepath.Abs("config.yaml")
	require.NoError(t, err)
	for args, want := range map[string]string{
		"file://" + path:                                       "State       exists",
		`--check echo --args {"status":"done"}`:                "Class       success",
		`--check echo --args {"items":[{"id":1}],"next":"/2"}`: "First keys  1",
	} {
		suggested := execute(t, assert.AnError, "", strings.Fields("probe --config config.yaml "+args)...)
		require.Equal(t, exit.OK, suggested.code, suggested.stderr)
		tried := execute(t, assert.AnError, suggested.stdout, "probe", "--config", "config.yaml", "-")
		require.Equal(t, exit.OK, tried.code, tried.stderr)
		assert.Contains(t, strings.Join(strings.Fields(tried.stdout), " "), strings.Join(strings.Fields(want), " "))
		assert.NotRegexp(t, "HTTP|GET|Validators", tried.stdout)
	}
}

func TestThePlanOfACheckSaysNothingOfHTTP(t *testing.T) {
	for fields, want := range map[string]string{
		`kind: wait, url: "postgres://db"`:                        "asks for a log-in is success",
		`kind: wait, url: "file:///x", gone: true`:                "a missing file is success",
		`kind: wait, check: c, args: [1], state: ., success: [a]`: "any failure but exit 65",
		`kind: watch, check: c, items: .`:                         "the check c from the worker's config",
	} {
		r := execute(t, assert.AnError, "{"+fields+"}", "plan", "-")
		require.Equal(t, exit.OK, r.code, r.stderr)
		assert.Contains(t, strings.Join(strings.Fields(r.stdout), " "), want)
		assert.NotRegexp(t, `GET|ETag|Link|\b40\d\b`, r.stdout)
	}
	r := execute(t, assert.AnError, `{kind: wait, url: "http://a", state: $status, success: ["404"]}`, "plan", "-", "--json")
	assert.Contains(t, r.stdout, "state_awaits_error_status")
}
