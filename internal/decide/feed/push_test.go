package feed

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func itemOf(word string) string {
	return strings.TrimSuffix(strings.TrimPrefix(page(word), `{"items": [`), "]}")
}

func TestPushesAndPollsLeaveTheLatestVersionLast(t *testing.T) {
	for name, row := range map[string]struct {
		fields string
		moves  []string // each is a poll, or a push after "!", then a colon and the events
	}{
		"a late push":               {timed, []string{"a@-1: +a", "!a@-9:", "a@-1:"}},
		"pushes out of order":       {timed, []string{"!a@-1: +a", "!a@-2:", "!a@0: ~a", "!a@-1:"}},
		"a push ahead of the list":  {timed, []string{"a@-2: +a", "!a@-1: ~a", "a@-2:", "a@-1:"}},
		"a list that goes back":     {timed, []string{"a@-1: +a", "a@-9: ~a", "!a@-5: ~a"}},
		"no time":                   {list + "version: .v", []string{"a=new: +a", "!a=old: ~a", "a=new: ~a", "a=new:"}},
		"one time":                  {timed + "version: .v", []string{"a=new@-1: +a", "!a=old@-1: ~a", "a=new@-1: ~a"}},
		"no time, deep in the list": {list + cursors + newest + "version: .v", []string{"b >x|a=new: +a +b", "!a=old: ~a", "b >x|a=new: ~a", "b >x:"}},
	} {
		r := newRig(t, row.fields)
		for _, move := range row.moves {
			input, want, _ := strings.Cut(move, ":")
			if word, isPush := strings.CutPrefix(input, "!"); isPush {
				r.push(itemOf(word))
			} else {
				assert.NotNil(t, r.pages(input).Completed, "%s: %s", name, move)
			}
			r.restart()
			assert.Equal(t, strings.TrimSpace(want), r.sent(), "%s: %s", name, move)
		}
	}
}

func TestAPushForAKeyWhoseTimeIsNotKeptIsJudgedByTheWatermark(t *testing.T) {
	r := newRig(t, timed+"since: {param: s}")
	r.pages("a@-60 b@-1")
	r.take()
	items, err := ReadPushed(&r.spec, rawItems(itemOf("a@-60")))
	assert.NoError(t, err)
	unpacked, err := items.unpack()
	assert.NoError(t, err)
	_, err = admit(&r.ledger, []item{{identity: unpacked[0].identity}}, deduper{spec: &r.spec}, filter{})
	assert.NoError(t, err)

	assert.Equal(t, []string{lateWarning}, r.push(itemOf("a@-90")).Warnings)
	assert.Empty(t, r.sent())
	r.push(itemOf("a@0"))
	assert.Equal(t, "~a", r.sent())
}

func TestAPushThatNoTimeOrdersIsListedAgainThoughTheWatermarkHasPassedIt(t *testing.T) {
	r := newRig(t, timed+"version: .v\nsince: {param: s, format: unix}")
	r.pages("a=new@-60 b@-1")
	usual := r.request().URL
	r.push(itemOf("a=old@-60"))
	r.restart()
	assert.Equal(t, fmt.Sprint(home, "?s=", noon.Add(-time.Hour).Unix()), r.request().URL)
	r.pages("a=new@-60 b@-1")
	assert.Equal(t, "+a +b ~a ~a", r.sent())
	assert.Equal(t, usual, r.request().URL)
}
