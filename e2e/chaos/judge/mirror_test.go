package judge

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// mirrorAfter plays a story in which each row is a letter and the list ends as listed.
//
//	ab|c  a walk of two pages     +ab  new events for a and b
//	ab|   one that stops short    -c   a deleted event for c
//	|c    its second page alone   ~a   an updated event for a
//	ab|!  a 204 for a page        ?    marks a page that was held, and * one that hid rows
func mirrorAfter(story, listed string) Run {
	mirror, records := &Mirror{AtMost: 0.5}, map[string]int{}
	var sink strings.Builder
	for _, step := range strings.Fields(story) {
		if change := map[byte]string{'+': "new", '~': "updated", '-': "deleted"}[step[0]]; change != "" {
			for key := range strings.SplitSeq(step[1:], "") {
				item := fmt.Sprintf(`{"id":%q,"revision":1}`, key)
				if change == "deleted" {
					item = "null"
				}
				fmt.Fprintf(&sink, `{"id":"%d","watch":"feed","key":%q,"change":%q,"item":%s}`+"\n",
					sink.Len(), key, change, item)
			}
			continue
		}
		pages := strings.Split(step, "|")
		for i, text := range pages {
			p := Page{
				Written: int64(sink.Len()), Position: strings.Repeat(">", i), Next: strings.Repeat(">", (i+1)%len(pages)),
				Void: text == "!", Held: strings.Contains(text, "?"), Partial: strings.Contains(text, "*"),
			}
			for key := range strings.SplitSeq(strings.Trim(text, "!?*"), "") {
				p.Items, records[key] = append(p.Items, Item{Key: key, Revision: 1}), 1
			}
			if text != "" {
				mirror.Pages = append(mirror.Pages, p)
			}
		}
	}
	run := watchWith(sink.String())
	run.Mirror, run.Records = mirror, records
	for key := range records {
		if !strings.Contains(listed, key) {
			run.Deleted = append(run.Deleted, key)
		}
	}
	return run
}

func TestMirrors(t *testing.T) {
	const first = "ab|cd +abcd "
	for name, c := range map[string]struct {
		story, listed string
		want          []Rule
		drained       bool
	}{
		"deleted after two walks":       {"a|cd a|cd -b", "acd", nil, true},
		"put back":                      {"a|cd a|cd -b ab|cd +b", "abcd", nil, true},
		"two short answers in a row":    {"ab|c* ab|c* -d ab|cd +d", "abcd", nil, true},
		"a walk goes on after a fault":  {"a| |cd a|cd -b", "acd", nil, true},
		"a listing lost in a crash":     {"a|cd ab| a|cd -b", "acd", nil, true},
		"a listing held for an outage":  {"ab|c ab|cd? ab|c -d", "abc", nil, true},
		"written late":                  {"a|cd a|cd ab|cd ab|cd -b +b", "abcd", nil, true},
		"gone for one walk":             {"a|cd ab|cd", "abcd", nil, true},
		"an emptied list is held back":  {"* * * ab|cd", "abcd", nil, true},
		"deleted after one walk":        {"a|cd -b a|cd", "acd", []Rule{WrongDeletion}, true},
		"deleted while listed":          {"ab|cd ab|cd -b ab|cd +b", "abcd", []Rule{WrongDeletion}, true},
		"the walks are not in a row":    {"ab|c* ab|cd ab|c* -d ab|cd +d", "abcd", []Rule{WrongDeletion}, true},
		"deleted after its return":      {"a|cd a|cd ab|cde +e -b", "acde", []Rule{WrongDeletion}, true},
		"a 204 ended a walk":            {"ab|! ab|c -d", "abc", []Rule{WrongDeletion}, true},
		"a walk did not end":            {"a|cd a| -b", "acd", []Rule{WrongDeletion}, true},
		"a last page was asked twice":   {"a|cd |cd -b", "acd", []Rule{WrongDeletion}, true},
		"old walks count again":         {"a|cd a|cd -b ab|cd? +b a|cd -b", "acd", []Rule{WrongDeletion}, true},
		"never deleted":                 {"a|cd a|cd", "acd", []Rule{MissedDeletion}, false},
		"put back before it is deleted": {"a|cd a|cd a|cd ab|cd", "abcd", []Rule{MissedDeletion}, true},
		"new, and not listed again":     {"a|cd a|cd -b +b ab|cd", "abcd", []Rule{BadEvent}, true},
		"its return is lost":            {"a|cd a|cd -b ab|cd", "abcd", []Rule{LostItem}, false},
		"deleted twice":                 {"a|cd a|cd -b a|cd a|cd -b", "acd", []Rule{Repeat}, true},
		"new twice":                     {"ab|cd +a", "abcd", []Rule{Repeat}, true},
		"its return is called updated":  {"a|cd a|cd -b ab|cd ~b", "abcd", []Rule{BadEvent}, true},
		"a key that was never listed":   {"ab|cd ab|cd -z", "abcd", []Rule{BadEvent}, true},
	} {
		run := mirrorAfter(first+c.story, c.listed)
		assert.Equal(t, c.want, broken(run), name)
		assert.Equal(t, c.drained, run.Drained(), name)
	}
}

func TestOnlySoManyKeysMayBeDeletedAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		keys, gone int
		atMost     float64
		want       []Rule
	}{
		"ten, and all of them": {10, 10, 0.5, nil},
		"half":                 {22, 11, 0.5, nil},
		"over half":            {21, 11, 0.5, []Rule{WrongDeletion}},
		"the field is raised":  {21, 21, 1, nil},
	} {
		all := "abcdefghijklmnopqrstuvwxyz"[:c.keys]
		gone, left := all[:c.gone], all[c.gone:]
		run := mirrorAfter(fmt.Sprintf("%s +%[1]s %s* %[2]s* -%s", all, left, gone), left)
		run.Mirror.AtMost = c.atMost
		assert.Equal(t, c.want, broken(run), name)
	}
}

func TestStoredEventsAreNumberedWithoutAGap(t *testing.T) {
	for id, want := range map[string][]Rule{"one-2": nil, "two-2": nil, "two-3": {LostItem}, "two-1": {Repeat}} {
		run := watchWith(line("one-1", "a", 3) + line(id, "b", 1))
		run.Stored = true
		assert.Equal(t, want, broken(run), id)
	}
}
