package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli/clitest"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/internal/engine/statedir"
	"github.com/pollkeeper/pollkeeper/internal/format/document"
)

const jobURL = "http://127.0.0.1:1/job"

type result struct {
	code           int
	stdout, stderr string
	engines        int
}

// execute runs a program whose engine fails to start with engineErr.
func execute(t *testing.T, engineErr error, stdin string, args ...string) (r result) {
	var stdout, stderr strings.Builder
	r.code = Run(t.Context(), args, Program{
		Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr,
		StartEngine: func(context.Context, connect.EngineOptions) (connect.Engine, error) {
			r.engines++
			return nil, engineErr
		},
	})
	r.stdout, r.stderr = stdout.String(), stderr.String()
	return r
}

func TestFlagsBecomeASpec(t *testing.T) {
	for flags, want := range map[string]string{
		"":               ``,
		"--until .ready": `,"state":".ready","success":["true"]`,
		"--state-expr .s --success a,b --success c --failure d --pending e --blocked f": `,"state":".s",
			"success":["a","b","c"],"failure":["d"],"pending":["e"],"blocked":["f"]`,
		"--progress .p --output .o --confirmations 2 --format text":   `,"progress":".p","output":".o","confirmations":2,"format":"text"`,
		"--timeout 7d --every 200ms --max-polls 010 --max-requests 4": `,"poll":{"every":"200ms"},"budget":{"time":"7d","polls":10,"requests":4}`,
		"--id i --description d --label a=b=c,d":                      `,"id":"i","description":"d","labels":{"a":"b=c,d"}`,
		"-H Accept:a,b --header X-At:1:2 --credential ci":             `,"headers":{"Accept":"a,b","X-At":"1:2"},"credential":"ci"`,
		"--bearer-env TOKEN": `,"credential":"env-TOKEN"`,
	} {
		r := execute(t, assert.AnError, "", strings.Fields("wait --print-spec "+jobURL+" "+flags)...)
		require.Equal(t, exit.OK, r.code, r.stderr)
		assert.JSONEq(t, fmt.Sprintf(`{"kind":"wait","url":%q%s}`, jobURL, want), r.stdout)
		assert.Equal(t, r.stdout, execute(t, assert.AnError, r.stdout, "run", "-", "--print-spec").stdout)
	}
}

func TestBadInputExits2BeforeTheEngineStarts(t *testing.T) {
	clitest.Isolate(t)
	clitest.Write(t, "typo.yaml", "kind: wait\nurl: "+jobURL+"\nbudgett: {time: 1s}\n")
	clitest.Write(t, "huge.yaml", strings.Repeat("#", document.MaxSpecFileBytes+2))
	clitest.Write(t, "config.yaml", "credentials: {ci: {origins: ['http://127.0.0.1:1'], bearer: {env: X}}}")
	for args, want := range map[string]string{
		"wiat URL":                                      `did you mean "wait"?`,
		"wiat URL --until .a":                           `did you mean "wait"?`,
		"completion bsh":                                `did you mean "bash"?`,
		"schema confg":                                  `did you mean "config"?`,
		"wait":                                          "needs one URL",
		"wait URL done":                                 "URL 2:",
		"wait URL URL --need some":                      "--need:",
		"wait URL URL --credential ci":                  "waits.job.credential:",
		"wait URL --preset github-rnu":                  `did you mean "github-run"?`,
		"wait URL --preset github-run --until .a":       "use one",
		"watch URL --preset github-run":                 "is for a wait",
		"wait URL --items .a":                           "--items needs",
		"presets github-rnu":                            `did you mean "github-run"?`,
		"wait example.com":                              "URL: must be a whole",
		"wait URL --timeuot 1s":                         "did you mean --timeout?",
		"wait URL -timeout 1s":                          "did you mean --timeout?",
		"wait URL --timeout 30":                         "is not a duration",
		"wait URL --timeout 0":                          "must be above 0",
		"wait URL --max-requests 0":                     "must be above 0",
		"wait URL --every 1ms":                          "--every: must be at least 100ms",
		"wait URL --until=":                             "--until is empty",
		"wait URL --until ready":                        "--until: is not valid jq",
		"wait URL --until .a --success b":               "use one or the other",
		"wait URL --state .status --success done":       "--state is the state directory",
		"wait URL --state-expr .status":                 "needs --success",
		"wait URL -H Accept":                            "NAME:VALUE",
		"wait URL -H Authorization:x":                   "--header Authorization: would store a secret",
		"wait URL --label a=1 --label a=2":              "given twice",
		"wait URL --credential ci":                      "give --config",
		"wait URL --credential cj --config config.yaml": `did you mean "ci"?`,
		"wait URL --config missing.yaml":                "missing.yaml",
		"wait URL --bearer-env POLLKEEPER_NOT_SET":      "empty or not exported",
		"wait URL --bearer-env X --address 127.0.0.1:1": "--credential",
		"wait URL --state d --detach":                   "pollkeeper dev",
		"wait URL --state d --address 127.0.0.1:1":      "takes no --address",
		"wait URL --namespace prod":                     "name it with --address",
		"wait URL --profile missing":                    "unable to find profile",
		"wait URL --receipt missing/receipt.json":       "cannot write missing/receipt.json",
		"wait URL --receipt .":                          "not a regular file",
		"run typo.yaml":                                 `typo.yaml: line 3: budgett`,
		"run huge.yaml":                                 "over the limit",
		"run missing.yaml":                              "missing.yaml",
		"status w --state missing":                      "not a state directory",
		"dev --port 70000":                              "up to 65535",
	} {
		r := execute(t, assert.AnError, "", strings.Fields(strings.ReplaceAll(args, "URL", jobURL))...)
		assert.Equal(t, result{code: exit.Usage, stderr: r.stderr}, r, args)
		assert.Contains(t, r.stderr, want, args)
	}
	assert.NoDirExists(t, "missing")
}

func TestAnOwnedDirectoryRefusesMoreWork(t *testing.T) {
	clitest.Isolate(t)
	r := execute(t, statedir.ErrOwned, "", "wait", jobURL, "--state", "d")
	assert.Equal(t, exit.Trouble, r.code)
	assert.Contains(t, r.stderr, "no more work can start there")
}

func TestAProgramWithNoEngineExplainsState(t *testing.T) {
	clitest.Isolate(t)
	var stderr strings.Builder
	assert.Equal(t, exit.Usage, Run(t.Context(), []string{"wait", jobURL, "--state", "d"}, Program{Stderr: &stderr}))
	assert.Contains(t, stderr.String(), "no engine")
}

func TestDefaultCommand(t *testing.T) {
	assert.Equal(t, []string{"worker"}, withDefaultCommand(nil, "worker"))
	assert.Equal(t, []string{"worker", "--tls"}, withDefaultCommand([]string{"--tls"}, "worker"))
	assert.Equal(t, []string{"list"}, withDefaultCommand([]string{"list"}, "worker"))
}

func TestExamplesAreValid(t *testing.T) {
	for _, name := range []string{"wait.yaml", "wait.json", "health.yaml", "watch.yaml", "watch-document.yaml", "watch-since.yaml", "watch-store.yaml", "watch-stream.yaml"} {
		r := execute(t, assert.AnError, "", "run", "--print-spec", "../../examples/"+name)
		assert.Equal(t, exit.OK, r.code, r.stderr)
	}
	_, err := input.ConfigFlags{File: "../../examples/worker.config.yaml"}.Load()
	assert.NoError(t, err)
}

func TestBadMonitoringFlagsAreRefusedInJSON(t *testing.T) {
	clitest.Isolate(t)
	for flag, complaint := range map[string]string{
		"--listen=9464":     "HOST:PORT",
		"--listen=:70000":   "HOST:PORT",
		"--log-level=loud":  "debug, info, warn or error",
		"--log-format=yaml": "text or json",
	} {
		var stdout, stderr bytes.Buffer
		code := Run(t.Context(), []string{"worker", "--log-format=json", flag, "--config=absent.yaml"}, Program{Stdout: &stdout, Stderr: &stderr})
		assert.Equal(t, exit.Usage, code, flag)
		assert.Contains(t, stderr.String(), complaint)
		for line := range strings.Lines(stderr.String()) {
			assert.True(t, json.Valid([]byte(line)), line)
		}
	}
}

func TestARefusedCollectorURLIsNotRepeated(t *testing.T) {
	clitest.Isolate(t)
	for _, endpoint := range []string{"http://user:hunter2@127.0.0.1:1", "http://127.0.0.1:1?key=hunter2", "hunter2"} {
		r := execute(t, assert.AnError, "", "dev", "--otlp-endpoint", endpoint)
		assert.Equal(t, exit.Usage, r.code, endpoint)
		assert.Contains(t, r.stderr, "--otlp-endpoint: ")
		assert.NotContains(t, r.stderr, "hunter2")
		assert.Zero(t, r.engines)
	}
}
