package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func TestUpdateFlagsPatchOnlyWhatTheyName(t *testing.T) {
	patch, err := patchFlags{every: 5e9, budget: spec.Budget{Polls: 3}, labels: []string{"a=b"}, unlabels: []string{"c"}}.encode()
	require.NoError(t, err)
	assert.JSONEq(t, `{"poll":{"every":"5s"},"budget":{"polls":3},"labels":{"a":"b","c":null}}`, string(patch))

	patch, err = patchFlags{}.encode()
	require.NoError(t, err)
	assert.Nil(t, patch)
}

func TestPushedLines(t *testing.T) {
	for name, c := range map[string]struct{ input, items, fault string }{
		"as Windows saves it": {input: "\ufeff{\"id\":1}\r\n\r\n [2] ", items: `{"id":1}[2]`},
		"UTF-16":              {input: "\xff\xfe1\x00\n\x002\x00", items: "12"},
		"bad line":            {input: "1\n\n{\n2\n", items: "1", fault: "line 3 is not JSON"},
		"Latin-1":             {input: "\"caf\xe9\"", fault: "line 1 is not UTF-8"},
		"long line":           {input: "1\n" + strings.Repeat("2", maxLineBytes+1), items: "1", fault: "line 2 is over the limit"},
	} {
		var items string
		var fault error
		for line := range readItems(t.Context(), strings.NewReader(c.input)) {
			items, fault = items+string(line.item), line.fault
		}
		assert.Equal(t, c.items, items, name)
		if c.fault == "" {
			assert.NoError(t, fault, name)
		} else {
			assert.ErrorContains(t, fault, c.fault, name)
		}
	}
}

func TestApplyReportsEveryFileBeforeItConnects(t *testing.T) {
	isolate(t)
	for _, dir := range []string{"fleet/sub", "fleet/.git", "empty"} {
		require.NoError(t, os.MkdirAll(dir, 0o700))
	}
	write(t, "fleet/a.yaml", "{kind: watch, id: a, labels: {f: x}, url: "+jobURL+"}")
	write(t, "fleet/b.yml", "{kind: watch, id: a, labels: {f: x}, url: "+jobURL+"}")
	write(t, "fleet/c.yaml", "{kind: watch, url: "+jobURL+"}")
	write(t, "fleet/sub/d.json", `{"kind": "wait", "url": "`+jobURL+`"}`)
	write(t, "fleet/.git/e.yaml", "{")
	write(t, "fleet/notes.txt", "{")

	r := execute(t, assert.AnError, "", "apply", "fleet", "--prune", "--label", "f=x", "--address", "127.0.0.1:1")
	assert.Equal(t, exitUsage, r.code)
	assert.Regexp(t, `^fleet.b.yml: .*a.yaml has the ID.*\nfleet.c.yaml: labels: f=x.*\nfleet.sub.d.json: .*only watches.*\n.*nothing was changed\n$`, r.stderr)

	for args, want := range map[string]string{
		"empty --prune --label f=x": "no *.yaml",
		"fleet --prune":             "--prune needs --label",
		"fleet --label f=x":         "what --prune may cancel",
	} {
		r := execute(t, assert.AnError, "", strings.Fields("apply --address 127.0.0.1:1 "+args)...)
		assert.Equal(t, exitUsage, r.code, args)
		assert.Contains(t, r.stderr, want)
	}
}
