package feed

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const deletions = list + cursors + "version: .v\nstore: true\nchanges: [new, updated, deleted]\n"

// act serves pages, or does what a word says.
func (r *rig) act(action string) {
	switch item, pushed := strings.CutPrefix(action, "push "); {
	case pushed:
		key, value, _ := strings.Cut(item, "=")
		r.push(fmt.Sprintf(`{"id": %q, "v": %q}`, key, value))
		r.now = r.now.Add(time.Second)
	case action == "204":
		r.answer(source.Response{Status: 204})
	case action == "503":
		r.answer(source.Response{Status: 503})
	case action == "410":
		r.answer(source.Response{Status: 410})
	case strings.HasPrefix(action, "null"):
		_, next, _ := strings.Cut(action, ">")
		r.serve(fmt.Sprintf(`{"items": null, "next": %q}`, next))
	case action == "week":
		r.now = r.now.AddDate(0, 0, 7)
	default:
		r.pages(action)
	}
}

func TestWhenAKeyIsDeleted(t *testing.T) {
	for name, row := range map[string]struct{ fields, actions, want string }{
		"after two walks":              {"", "a b, a, a, a", "+a +b, , -b, "},
		"not after one":                {"", "a b, a, a b, a, a b", "+a +b, , , , "},
		"and then it is new":           {"created: .t\n", "a b@-99, a, a, a b@-99", "+a +b, , -b, +b"},
		"the last key":                 {"", "a, , ", "+a, , -a"},
		"from a later page":            {"", "a >1|b c, a >1|c, a >1|c", "+a +b +c, , -b"},
		"not by a 204":                 {"", "a b, 204, 204, 204, a b", "+a +b, , , , "},
		"not by a null list":           {"", "a >1|b, a >1, null, a >1, null", "+a +b, , , , "},
		"not by one in mid-walk":       {"", "a >1|b >2|c, a >1, null >2, c, a >1, null >2, c", "+a +b +c, , , , , , "},
		"a 204 breaks the row":         {"", "a b, a, 204, a, a", "+a +b, , , , -b"},
		"not by a walk that fails":     {"", "a >1|b, a >1, 503, 503, 410, a >1, 503", "+a +b, , , , , , "},
		"not if a failed walk lists":   {"", "a b, a, b >1, 410, a, a, a", "+a +b, , , , , , -b"},
		"a push starts the count anew": {"", "a b, a, push b, a, a", "+a +b, , , , -b"},
		"a key that was only pushed":   {"", "a, push z, a, a", "+a, +z, , -z"},
		"not a pushed one that stays":  {"updated: .t\n", "a, push a=2, a, , a", "+a, ~a, ~a, , "},
		"however long the gap":         {"", "a b, a, week, a", "+a +b, , , -b"},
		"not one that select dropped":  {`select: 'select(.id != "b")'` + "\n", "a b, a, a", "+a, , "},
		"one that it kept once":        {`select: 'select(.v == "")'` + "\n", "a b, a b=2, a, a", "+a +b, , , -b"},
		"one from before start":        {"start: now\n", "a b, a, a", ", , -b"},
	} {
		r := newRig(t, deletions+row.fields)
		var sent []string
		for action := range strings.SplitSeq(row.actions, ", ") {
			r.act(action)
			sent = append(sent, r.sent())
		}
		assert.Equal(t, row.want, strings.Join(sent, ", "), name)
	}
}

func TestADeletionHasItsKeyAndANullItem(t *testing.T) {
	r := newRig(t, deletions)
	r.pages("a b|a")
	r.take()
	r.pages("a")
	events := r.take()
	require.Len(t, events, 1)
	assert.Equal(t, spec.Event{ID: "run0-3", Watch: "w", Key: "b", Change: spec.ChangeDeleted, SeenAt: noon.Add(2 * time.Second), Item: []byte("null")}, events[0])
	assert.Equal(t, 1, r.stats.EmptyPolls, "a poll that finds a deletion is not empty")
}

// numbered returns the words for the keys from 0 to below n.
func numbered(n int) string {
	var words []string
	for i := range n {
		words = append(words, fmt.Sprint("k", i))
	}
	return strings.Join(words, " ")
}

func TestManyKeysThatVanishAtOnceAreNotBelieved(t *testing.T) {
	for _, row := range []struct {
		keys, left int
		atMost     float64
		withheld   bool
	}{{250, 125, 0.5, false}, {250, 124, 0.5, true}, {10, 0, 0.5, false}, {11, 0, 0.5, true}, {250, 0, 1, false}, {250, 224, 0.1, true}} {
		r := newRig(t, deletions+fmt.Sprintf("deletions: {at_most: %v}", row.atMost))
		r.pages(numbered(row.keys))
		r.take()
		r.pages(numbered(row.left))
		assert.Zero(t, r.Cursor.Withheld, "one short answer is no trouble")
		if r.pages(numbered(row.left)); !row.withheld {
			assert.Len(t, r.take(), row.keys-row.left, row)
			assert.Zero(t, r.Cursor.Withheld, row)
			continue
		}
		for _, action := range []string{"week", numbered(row.left), "204", numbered(row.left), numbered(row.left)} {
			r.act(action)
			assert.Contains(t, r.Cursor.Withheld.Cause, fmt.Sprintf("%d of %d keys have vanished", row.keys-row.left, row.keys))
		}
		r.pages(numbered(row.keys))
		assert.Empty(t, r.take(), "the keys are still known when they return")
		assert.Zero(t, r.Cursor.Withheld)

		r.pages(numbered(row.left) + "|" + numbered(row.left))
		r.spec.Deletions.AtMost = 1
		r.pages(numbered(row.left))
		assert.Len(t, r.take(), row.keys-row.left, "raising the field lets them out")
		assert.Zero(t, r.Cursor.Withheld)
	}
}

func TestTheShareIsOfTheKeysThatWereSentBeforeAnyVanished(t *testing.T) {
	others := func(n int) string { return " " + strings.ReplaceAll(numbered(n), "k", "x") }
	for name, row := range map[string]struct {
		fields  string
		walks   []string
		deleted int
	}{
		"another list in its place":     {"", []string{numbered(100), others(100), others(100), others(100)}, 0},
		"new keys while it is withheld": {"", []string{numbered(100), numbered(40), numbered(40), numbered(40) + others(50), numbered(40) + others(50)}, 0},
		"a confirming walk that is cut": {"", []string{numbered(100), numbered(55), "", ""}, 0},
		"a list that shrinks steadily":  {"", []string{numbered(100), numbered(70), numbered(40), numbered(40)}, 60},
		"all that select kept":          {`select: 'select(.id < "x")'`, []string{numbered(50) + others(150), others(150), others(150)}, 0},
		"many that select dropped":      {`select: 'select(.id < "x")'`, []string{numbered(50) + others(150), numbered(49), numbered(49)}, 1},
	} {
		r := newRig(t, deletions+row.fields)
		r.pages(strings.Join(row.walks, "|"))
		assert.Equal(t, row.deleted, strings.Count(r.sent(), "-"), name)
		assert.Equal(t, row.deleted == 0, r.Cursor.Withheld != Withheld{}, name)
	}
}

func TestOnceConfirmsDeletionsWithASecondWalk(t *testing.T) {
	r := newRig(t, deletions+"once: true")
	run := func(walks ...string) (step StepResult) {
		r.stats = Stats{}
		for i, walk := range walks {
			require.Nil(t, step.Ending)
			require.True(t, i == 0 || r.spend.Due.IsZero(), "the second walk follows at once")
			step = r.pages(walk)
		}
		require.NotNil(t, step.Ending)
		return step
	}
	assert.Equal(t, spec.Satisfied, run("a b c "+numbered(20)).Ending.Outcome)
	r.take()
	assert.Equal(t, spec.Satisfied, run("a b "+numbered(20), "a "+numbered(20)).Ending.Outcome)
	assert.Equal(t, "-c", r.sent(), "there is no third walk for b")
	run("a " + numbered(20))
	assert.Equal(t, "-b", r.sent())

	ending := run("", "").Ending
	assert.Equal(t, spec.ReasonTooManyDeletions, ending.Reason)
	assert.Contains(t, ending.Cause, "deletions.at_most")
	assert.Empty(t, r.sent())
}

func TestAKeyIsNotDeletedByAWalkThatBeganBeforeItsPush(t *testing.T) {
	r := newRig(t, deletions)
	for _, action := range []string{"a >1", "push z", "b", "a >1|b"} {
		r.act(action)
	}
	assert.Equal(t, "+a +z +b", r.sent())
	r.pages("a >1|b")
	assert.Equal(t, "-z", r.sent())
}

func TestAWalkThatWasSuspendedDeletesNothing(t *testing.T) {
	r := newRig(t, deletions)
	r.pages("a")
	for range 2 {
		for page := range 101 {
			r.pages(fmt.Sprint(">", page))
		}
		assert.Equal(t, []string{doubtfulWarning}, r.pages("").Warnings)
	}
	assert.Equal(t, "+a", r.sent())
}
