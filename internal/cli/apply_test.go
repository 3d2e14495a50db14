package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli/clitest"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
)

func TestApplyReportsEveryFileBeforeItConnects(t *testing.T) {
	clitest.Isolate(t)
	for _, dir := range []string{"fleet/sub", "fleet/.git", "empty"} {
		require.NoError(t, os.MkdirAll(dir, 0o700))
	}
	clitest.Write(t, "fleet/a.yaml", "{kind: watch, id: a, labels: {f: x}, url: "+jobURL+"}")
	clitest.Write(t, "fleet/b.yml", "{kind: watch, id: a, labels: {f: x}, url: "+jobURL+"}")
	clitest.Write(t, "fleet/c.yaml", "{kind: watch, url: "+jobURL+"}")
	clitest.Write(t, "fleet/sub/d.json", `{"kind": "wait", "url": "`+jobURL+`"}`)
	clitest.Write(t, "fleet/.git/e.yaml", "{")
	clitest.Write(t, "fleet/notes.txt", "{")

	r := execute(t, assert.AnError, "", "apply", "fleet", "--prune", "--label", "f=x", "--address", "127.0.0.1:1")
	assert.Equal(t, exit.Usage, r.code)
	assert.Regexp(t, `^fleet.b.yml: .*a.yaml has the ID.*\nfleet.c.yaml: labels: f=x.*\nfleet.sub.d.json: .*only watches.*\n.*nothing was changed\n$`, r.stderr)

	for args, want := range map[string]string{
		"empty --prune --label f=x": "no *.yaml",
		"fleet --prune":             "--prune needs --label",
		"fleet --label f=x":         "what --prune may cancel",
	} {
		r := execute(t, assert.AnError, "", strings.Fields("apply --address 127.0.0.1:1 "+args)...)
		assert.Equal(t, exit.Usage, r.code, args)
		assert.Contains(t, r.stderr, want)
	}
}

func TestApplyAndPlanRefuseANameThatTheConfigLacks(t *testing.T) {
	clitest.Isolate(t)
	clitest.Write(t, "worker.yaml", "sinks: {archive: {file: out.jsonl}}\ncredentials: {gitea: {origins: ['https://git.test'], bearer: {env: UNSET_TOKEN}}}")
	const watch, wait = "kind: watch, id: w, url: " + jobURL, "url: " + jobURL + ", state: .s, success: [ok], result: .url"
	for source, want := range map[string]string{
		watch + ", credential: tenant302":                              "credential: \"tenant302\" is not in the worker's config\n",
		watch + ", deliver: {sink: archiv}":                            `deliver.sink: "archiv" is not in the worker's config; did you mean "archive"?`,
		watch + ", deliver: {sink: archive, rejected: {sink: dead}}":   `deliver.rejected.sink: "dead"`,
		watch + ", wake: {sink: bell}":                                 `wake.sink: "bell"`,
		watch + ", wake: {webhook: 'https://h.test', credential: key}": `wake.credential: "key"`,
		"kind: watch, id: w, check: pods":                              `check: "pods"`,
		"kind: wait, " + wait + ", result_sink: out":                   `result_sink: "out"`,
		"kind: group, waits: {a: {" + wait + ", result_sink: out}}":    `waits.a.result_sink: "out"`,
	} {
		clitest.Write(t, "spec.yaml", "{"+source+"}")
		require.Equal(t, exit.OK, execute(t, assert.AnError, "", "plan", "spec.yaml").code, source)
		r := execute(t, assert.AnError, "", "plan", "spec.yaml", "--config", "worker.yaml")
		assert.Equal(t, exit.Usage, r.code, source)
		assert.Contains(t, r.stderr, want)
		if strings.HasPrefix(source, "kind: watch") {
			r = execute(t, assert.AnError, "", "apply", "spec.yaml", "--config", "worker.yaml", "--address", "127.0.0.1:1")
			assert.Equal(t, exit.Usage, r.code, source)
			assert.Contains(t, r.stderr, "spec.yaml: "+want)
		}
	}
	clitest.Write(t, "spec.yaml", "{"+watch+", credential: gitea, deliver: {sink: archive}}")
	assert.Equal(t, exit.OK, execute(t, assert.AnError, "", "plan", "spec.yaml", "--config", "worker.yaml").code, "no secret is read")
}

func TestCheckingNamesNeedsAValidConfigButNotItsTLSFiles(t *testing.T) {
	clitest.Isolate(t)
	clitest.Write(t, "spec.yaml", "{kind: watch, url: "+jobURL+"}")
	clitest.Write(t, "worker.yaml", "origins: {'https://git.test': {tls: {ca: absent.pem, cert: absent.pem, key: absent.pem}}}")
	r := execute(t, assert.AnError, "", "plan", "spec.yaml", "--config", "worker.yaml")
	assert.Equal(t, exit.OK, r.code, r.stderr)

	for source, want := range map[string]string{"{": "worker.yaml: ", "sink: {}": `"sinks"`, "max_shifts: -2": "max_shifts"} {
		clitest.Write(t, "worker.yaml", source)
		r := execute(t, assert.AnError, "", "plan", "spec.yaml", "--config", "worker.yaml")
		assert.Equal(t, exit.Usage, r.code, source)
		assert.Contains(t, r.stderr, want)
	}
}
