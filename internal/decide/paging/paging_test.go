package paging_test

import (
	"cmp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const home = "https://api.test/list?q=1"

func reader(t *testing.T, status int, body, link string) *response.Reader {
	r := response.NewReader(source.Response{URL: home, Status: status, Body: []byte(body), CredentialOrigins: []string{"https://listed.test"}, Headers: map[string]string{"link": link}}, spec.FormatJSON)
	t.Cleanup(r.Close)
	return r
}

func TestANullListIsEmptyAndAMissingOneIsNot(t *testing.T) {
	for body, fault := range map[string]string{
		`{"a": {"b": []}}`: "", `{"a": {"b": null}}`: "",
		`{"a": {}}`: "missing", `{"a": null}`: "missing", `{"error": "busy"}`: "missing", `null`: "missing",
		`{"a": {"b": {}}}`: "did not give an array", `{"a": 1}`: "items failed", `{"a": {"b": [`: "JSON",
	} {
		items, err := paging.Items(".a.b", reader(t, 200, body, ""))
		assert.Empty(t, items, body)
		if fault == "" {
			assert.NoError(t, err, body)
		} else {
			assert.ErrorContains(t, err, fault, body)
		}
	}
	_, err := paging.Items(".a.b", reader(t, 204, "", ""))
	assert.NoError(t, err)
}

func TestAMissingListShowsTheExpressionAndTheKeys(t *testing.T) {
	for body, shape := range map[string]string{
		`{"total": 1, "data": ["secret"]}`:                                                   `an object with the keys "data", "total"`,
		`{"a\nkey that is far too long": 1, "b": 1, "c": 1, "d": 1, "e": 1, "f": 1, "g": 1}`: `an object with the keys "a key that is far …", "b", "c", "d", "e", "f", and 1 more`,
		`null`: "null",
	} {
		_, err := paging.Items(".items", reader(t, 200, body, ""))
		assert.EqualError(t, err, "the list is missing: items is `.items`, but the body is "+shape)
	}
}

func TestFollow(t *testing.T) {
	const cursor, url = "style: cursor, param: c, next: .n", "style: url, next: .n"
	for _, row := range []struct {
		page, body, link    string
		count               int
		next, resume, fault string
	}{
		{link: `</p2>; rel="next"`, next: "https://api.test/p2"},
		{link: `</p0>; rel="prev"`, count: 2},
		{link: `<https://other.test/>; rel="next"`, fault: "neither the polled origin"},
		{page: cursor, body: `{"n": "a&b"}`, next: home + "&c=a%26b"},
		{page: cursor, body: `{"n": 12345678901234567890}`, next: home + "&c=12345678901234567890"},
		{page: cursor, body: `{"n": ""}`, count: 2},
		{page: cursor, body: `{"n": null}`, count: 2},
		{page: cursor, body: `{"n": {}}`, fault: "list or object"},
		{page: cursor, body: `{"n": "` + strings.Repeat("x", 9000) + `"}`, fault: "8 KiB"},
		{page: cursor + ", more: .m", body: `{"n": "a", "m": false}`, count: 2},
		{page: cursor + ", more: .typo", body: `{"n": "a"}`, next: home + "&c=a"},
		{page: url, body: `{"n": "?p=2"}`, next: "https://api.test/list?p=2"},
		{page: url, body: `{"n": "https://listed.test/2"}`, next: "https://listed.test/2"},
		{page: url, body: `{"n": "http://api.test/2"}`, fault: "neither the polled origin"},
		{page: "style: offset, param: o", count: 7, next: home + "&o=7"},
		{page: "style: offset, param: o"},
		{page: "style: number, param: p", count: 7, next: home + "&p=2"},
		{page: "style: number, param: p, first: 0", count: 7, next: home + "&p=1"},
		{page: "style: number, param: p"},
		{page: cursor + ", resume: .n", body: `{"n": "a"}`, count: 1, next: home + "&c=a", resume: "a"},
		{page: cursor + ", resume: .n", body: `{"n": "a"}`, resume: "a"},
		{page: "resume: $next", link: `</p2>; rel="next"`, resume: "https://api.test/p2"},
		{page: "resume: .r", body: `{"r": "https://other.test/"}`, fault: "neither the polled origin"},
	} {
		parsed, err := spec.ParseAs(spec.KindWatch, []byte("url: "+home+"\nitems: .i\npage: {"+row.page+"}"))
		require.NoError(t, err)
		page := parsed.(spec.Watch).WithDefaults().Page
		route := paging.Route{Page: page, From: paging.First(page, home), Home: home}
		links, err := route.Follow(reader(t, 200, cmp.Or(row.body, "{}"), row.link), make([]any, row.count))
		if row.fault != "" {
			assert.ErrorContains(t, err, row.fault)
			continue
		}
		assert.NoError(t, err, row)
		assert.Equal(t, []string{row.next, row.resume}, []string{cmp.Or(links.Next, &paging.Position{}).URL, links.Resume}, row)
	}
}

func TestLoopDetectorFindsLoopsAndNothingElse(t *testing.T) {
	stuckAt := func(style spec.PageStyle, positions, contents int) int {
		var loops paging.LoopDetector
		at := func(i int) paging.Position { return paging.Position{URL: strconv.Itoa(i % positions)} }
		for i := range 1000 {
			if ending := loops.Record(style, 0, at(i), uint64(1+i%contents), new(at(i+1))); ending != nil {
				assert.Equal(t, spec.ReasonPaginationStuck, ending.Reason)
				return i + 1
			}
		}
		return 0
	}
	assert.Equal(t, 1, stuckAt(spec.PageCursor, 1, 9))
	assert.Equal(t, 3, stuckAt(spec.PageCursor, 3, 9))
	assert.Equal(t, 227, stuckAt(spec.PageLink, 100, 9))
	assert.Equal(t, 2, stuckAt(spec.PageOffset, 9999, 1))
	assert.Zero(t, stuckAt(spec.PageCursor, 9999, 1), "a cursor may cross many empty pages")
	assert.Zero(t, stuckAt(spec.PageNumber, 9999, 9))
}

func TestAListThatMovesByAWholePageIsNotStuck(t *testing.T) {
	for name, c := range map[string]struct {
		contents []uint64
		release1 bool
		stuckAt  int
	}{
		"it moves once":           {[]uint64{1, 2, 2, 3}, false, 0},
		"it moves twice":          {[]uint64{1, 1, 2, 2}, false, 0},
		"the number is ignored":   {[]uint64{1, 1, 1, 1}, false, 3},
		"also on the last page":   {[]uint64{1, 1, 1}, false, 3},
		"release 1 ended at once": {[]uint64{1, 2, 2, 3}, true, 3},
		"except on the last page": {[]uint64{1, 1}, true, 0},
	} {
		loops, stuckAt := paging.LoopDetector{Release1: c.release1}, 0
		for i, content := range c.contents {
			next := &paging.Position{URL: strconv.Itoa(i + 1)}
			if i == len(c.contents)-1 {
				next = nil
			}
			if loops.Record(spec.PageNumber, 1, paging.Position{URL: strconv.Itoa(i)}, content, next) != nil {
				stuckAt = i + 1
				break
			}
		}
		assert.Equal(t, c.stuckAt, stuckAt, name)
	}
}
