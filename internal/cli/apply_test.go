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
