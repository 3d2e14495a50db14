package feed

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWarningsOfKeysAndOrder(t *testing.T) {
	const shared, twoPages, disorder = `share the key "a"`, `two pages list the key "a"`, "not newest first"
	for name, row := range map[string]struct{ fields, pages, want string }{
		"one key, two items":           {list, "a=1 a=2", shared},
		"and a version, but no order":  {list + "version: .v", "a=1 a=2", shared},
		"and one time":                 {timed, "a=1@-1 a=2@-1", shared},
		"on two pages":                 {list + cursors, "a=1 >x|a=2", twoPages},
		"the same item twice":          {list, "a=1 a=1", ""},
		"alike once selected":          {list + "select: .id", "a=1 a=2", ""},
		"a key's history":              {timed, "a=1@-2 a=2@-1", ""},
		"a log of changes":             {list + resuming, "a=1 a=2 ^r", ""},
		"a row that new ones push on":  {list + counted, "a >1|b|a >1|c >2|c", ""},
		"oldest first":                 {timed + newest, "a@-30 b@-20", disorder},
		"oldest first, a page each":    {timed + cursors + newest, "a@-30 >x|b@-20", disorder},
		"newest first":                 {timed + cursors + newest, "a@-20 b@-20 c@-30 >x|d@-30", ""},
		"disorder within the overlap":  {timed + newest, "a@-3 b@-2", ""},
		"rows that shift to next page": {timed + counted + newest, "a@-20 b@-30 >2|a@-20 b@-30", ""},
	} {
		r, warnings := newRig(t, row.fields), ""
		for words := range strings.SplitSeq(row.pages, "|") {
			warnings += strings.Join(r.pages(words).Warnings, "\n")
		}
		if row.want == "" {
			assert.Empty(t, warnings, name)
		} else {
			assert.Contains(t, warnings, row.want, name)
		}
	}
}
