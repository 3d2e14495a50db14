package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlanSays(t *testing.T) {
	for fields, want := range map[string]string{
		"kind: watch, budget: {polls: 10}":                   "about 46 queries a run",
		"kind: watch":                                        "only fails the poll for 15m",
		"kind: watch, items: .a, order: newest_first":        "without updated edits deep in the list are unseen",
		"kind: watch, items: .a":                             "set page.by_position",
		"kind: watch, items: .a, page: {by_position: true}":  "counts rows or pages, so a later poll reads again",
		"kind: watch, items: .a, page: {by_position: false}": "nothing is read again",
		"kind: wait, items: .a, state: length, success: [a]": "a second walk, in the same poll, agrees",
	} {
		r := execute(t, assert.AnError, `{url: "`+jobURL+`", `+fields+"}", "plan", "-")
		require.Equal(t, exitOK, r.code, r.stderr)
		assert.Contains(t, strings.Join(strings.Fields(r.stdout), " "), want, fields)
	}
}
