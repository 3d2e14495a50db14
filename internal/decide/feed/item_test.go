package feed

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// The checkpoints were saved by release 1 under TZ=UTC, each after one poll of its body.
func TestWhatRelease1KnewIsNotSentAgain(t *testing.T) {
	local := time.Local
	t.Cleanup(func() { time.Local = local })
	time.Local = time.UTC

	data, err := os.ReadFile("testdata/release1_items.json")
	require.NoError(t, err)
	var cases []struct {
		Name, Body, Checkpoint, Sent string
		Spec                         spec.Watch
	}
	require.NoError(t, json.Unmarshal(data, &cases))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			r := newRig(t, "")
			r.spec = c.Spec.WithDefaults()
			r.Feed, err = Restore(c.Checkpoint, &r.spec, "run0", SameURL)
			require.NoError(t, err)
			r.serve(c.Body)
			assert.Equal(t, c.Sent, r.sent())
			assert.Positive(t, r.stats.Duplicates, "the body was read")

			r.restart()
			r.serve(c.Body)
			assert.Empty(t, r.sent())
		})
	}
}

func TestAnItemThatIsReadAsBeforeHasNoOtherKeys(t *testing.T) {
	w := parse(t, "items: .items\nupdated: .t")
	scope := jq.NewScope(200, nil, "")
	defer scope.Close()
	for _, at := range []any{"2025-06-10T09:00:00+02:00", "2025-06-10 09:00", 1749571200, "soon", nil} {
		e, _, err := newItemReader(&w, scope).read(map[string]any{"id": "a", "t": at})
		require.NoError(t, err)
		assert.Nil(t, e.former, at)
		assert.Zero(t, e.alias, at)
	}
}

func TestStartSkipsOnlyItemsThatAreKnownToBeOld(t *testing.T) {
	r := newRig(t, "items: .\nupdated: .t\nstart: 2025-06-10T12:00:00Z")
	step := r.serve(`[{"id": "compact", "t": "20250611090000"}, {"id": "number", "t": 20250611}, {"id": "old", "t": "20250609090000"},
		{"id": "PDT", "t": "10 Jun 2025 09:00 PDT"}, {"id": "EDT", "t": "10 Jun 2025 07:00 EDT"}, {"id": "IST", "t": "10 Jun 2025 09:00 IST"},
		{"id": "zero", "t": 0}, {"id": "far", "t": "2099-01-01"}]`)
	assert.Equal(t, "+compact +number +PDT +IST +zero +far", r.sent())
	assert.Contains(t, fmt.Sprint(step.Warnings), "no readable time in updated")
}

// changelog is a feed whose entries have one link and no GUID. A word is a title, and "a@3" is dated 3 June.
func changelog(words string) string {
	var entries strings.Builder
	for _, word := range strings.Fields(words) {
		title, day, dated := strings.Cut(word, "@")
		entries.WriteString("<item><link>/changes</link><title>" + title + "</title>")
		if dated {
			entries.WriteString("<pubDate>" + day + " Jun 2025 09:00 GMT</pubDate>")
		}
		entries.WriteString("</item>")
	}
	return "<rss><channel>" + entries.String() + "</channel></rss>"
}

func TestEntriesThatShareALinkAreSentOnceEach(t *testing.T) {
	for polls, want := range map[string]string{
		"c b a|c b a|a b c":                   "c b a",
		"a|b a|c b a|c b|c|d|e d":             "a b c d e",
		"a|b|c":                               "a b c",
		"b a|a|b a":                           "b a",
		"a|b a|c":                             "a b c",
		"a@1|b@2 a@1|c@3 b@2|c@3|d@4|e@5 d@4": "a b c d e",
		"a@1|b@1 a@1|b@1|b@1 a@1":             "a b",
		"a@1|a@2 a@1|a@3 a@2 a@1|a@3|a@3 a@2": "a a a",
		"a@1|b@2|b@2 a@1|a@1|c@3 b@2 a@1 a@1": "a b c",
		"c@3 b@2 a@1|a@1|b@2|c@3|c@3 b@2 a@1": "c b a",
	} {
		for _, fields := range []string{"", "version: .", "items: .items | map({id, title, published})"} {
			for _, restarts := range []bool{false, true} {
				r := newRig(t, "format: feed\nselect: .title\n"+fields)
				var titles []string
				for poll := range strings.SplitSeq(polls, "|") {
					r.serve(changelog(poll))
					for _, event := range r.take() {
						titles = append(titles, strings.Trim(string(event.Item), `"`))
					}
					if restarts {
						r.restart()
					}
				}
				assert.Equal(t, want, strings.Join(titles, " "), "%s with %q", polls, fields)
			}
		}
	}
}

func TestALoneEntryIsKeyedByItsLink(t *testing.T) {
	r := newRig(t, "format: feed")
	r.serve(changelog("tpyo@1"), changelog("typo@1"), changelog("typo@2"))
	assert.Equal(t, "+https://api.test/changes ~https://api.test/changes", r.sent())

	r = newRig(t, "format: feed\nkey: .link")
	r.serve(changelog("a"), changelog("b a"), changelog("b"))
	assert.Equal(t, "+https://api.test/changes", r.sent(), "the spec's key decides what one item is")
}

func TestAnEntryThatIsLeftOutIsWarnedOf(t *testing.T) {
	r := newRig(t, "format: feed")
	step := r.serve(`{"version": "https://jsonfeed.org/version/1.1", "items": [{"id": 1}, null, "a"]}`)
	assert.Equal(t, "+1", r.sent())
	assert.Contains(t, fmt.Sprint(step.Warnings), "not an object")
}

func TestARedirectsTargetChangesNoKeyOrVersion(t *testing.T) {
	for entries, count := range map[string]int{
		`<item><link>post.html</link></item>`:               1,
		`<item><guid>g</guid><link>post.html</link></item>`: 1,
		`<item><link>post.html</link><enclosure url="a.mp3"/></item><item><link>post.html</link><enclosure url="b.mp3"/></item>`: 2,
		`<item xml:base="a/"><link>post.html</link></item><item xml:base="b/"><link>post.html</link></item>`:                     2,
	} {
		for _, fields := range []string{"", "version: .", "items: .link as $home | .items | map(.home = $home)\nversion: ."} {
			r := newRig(t, "format: feed\nselect: .link\n"+fields)
			body := []byte("<rss><channel><link>.</link>" + entries + "</channel></rss>")
			for _, from := range []string{"https://cdn.test/1/feed", "https://cdn.test/2/feed", home} {
				r.answer(source.Response{URL: from, Status: 200, Body: body})
			}
			events := r.take()
			require.Len(t, events, count, "%s with %q", entries, fields)
			assert.Contains(t, string(events[0].Item), "https://cdn.test/1/")
		}
	}
}
