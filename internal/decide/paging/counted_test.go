package paging_test

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/spec"
)

func follow(t *testing.T, fields, from, body, link string) paging.Links {
	parsed, err := spec.ParseAs(spec.KindWatch, []byte("url: "+home+"\nitems: .i\npage: {"+fields+"}"))
	require.NoError(t, err)
	page, r := parsed.(spec.Watch).WithDefaults().Page, reader(t, 200, body, link)
	items, err := paging.Items(".i", r)
	require.NoError(t, err)
	links, err := paging.Route{Page: page, From: paging.First(page, "https://api.test"+from), Home: home}.Follow(r, items)
	require.NoError(t, err)
	return links
}

func TestWhichPositionsCountRowsOrPages(t *testing.T) {
	const sequential, sparse = `[{"id": 1}, {"id": 2}, {"id": 3}]`, `[{"id": 10}, {"id": 20}, {"id": 35}]`
	for _, row := range []struct {
		page, from, next, items string
		want                    bool
	}{
		{next: "/list?o=3", want: true},
		{next: "/list?offset=100", want: true},
		{next: "/list?startAt=50&maxResults=50", want: true},
		{next: "/list?%24skip=3", want: true},
		{next: "/list?page%5Bnumber%5D=2&page%5Bsize%5D=3", want: true},
		{next: "/list?page=2&after=Y3Vyc29y", want: true},
		{next: "/list/page/2/", want: true},
		{next: "/list/page-2.json", want: true},
		{next: "/list?cursor=3", want: true},
		{next: "/list?cursor=4", items: sparse, want: true},
		{from: "/list?start=200", next: "/list?start=203", want: true},
		{next: "/list?after=3", items: sparse, want: true},
		{next: "/list?cursor=offset:3", want: true},
		{next: "/list?cursor=100:1:0", want: true},
		{next: "/list?limit=3,3", want: true},
		{next: "/list?limitstart=3", want: true},
		{next: "/list?first=3", want: true},
		{next: "/list-2.json", want: true},
		{next: "/list?after=3", items: `[{"id": "a"}, {"id": "b"}, {"id": "c", "likes": 3}]`, want: true},

		{next: "/list?after=3"},
		{next: "/list?after=3", items: `[{"node": {"id": 1}}, {"node": {"id": 2}}, {"node": {"id": 3}}]`},
		{next: "/list?from_id=4"},
		{next: "/list?max_id=34&v=2", items: sparse},
		{next: "/list?day=2026-01-05"},
		{next: "/list?since_id=3"},
		{next: "/list?cursor=35", items: sparse},
		{next: "/list?cursor=1767614400"},
		{next: "/list?cursor=abc&limit=3&per_page=3"},
		{from: "/v2/7/list?type=4", next: "/v2/7/list?type=4&cursor=abc"},
		{from: "/list?max=900", next: "/list?max=897"},

		{page: "by_position: true", next: "/list?cursor=abc", want: true},
		{page: "by_position: false", next: "/list?page=2"},
		{page: "resume: $next", next: "/list?page=2"},
		{page: "resume: $next, by_position: true", next: "/list?page=2", want: true},
		{page: "style: number, param: n", want: true},
	} {
		links := follow(t, row.page, cmp.Or(row.from, "/list"), `{"i": `+cmp.Or(row.items, sequential)+`}`, "<"+row.next+`>; rel="next"`)
		require.NotNil(t, links.Next, row)
		assert.Equal(t, row.want, links.ByPosition, row)
	}
}

func TestAPageThatPromisesMoreLeadsOnOrIsADeadEnd(t *testing.T) {
	for _, row := range []struct{ page, from, body, next string }{
		{"style: cursor, param: c, next: .n", "/list", `"i": [1]`, ""},
		{"", "/list", `"i": [1]`, ""},
		{"style: offset, param: o", "/list", `"i": []`, ""},
		{"style: number, param: p", "/list", `"i": []`, "/list?p=2"},
		{"style: cursor, param: c, resume: .r", "/list", `"i": [1], "r": "a"`, "/list?c=a"},
		{"style: cursor, param: c, resume: .r", "/list?c=a", `"i": [1], "r": "a"`, ""},
		{"style: cursor, param: c, next: .r, resume: .r", "/list", `"i": [], "r": "a"`, "/list?c=a"},
	} {
		links := follow(t, "more: .more, "+row.page, row.from, `{"more": true, `+row.body+`}`, "")
		if assert.Equal(t, row.next == "", links.DeadEnd, row) && !links.DeadEnd {
			assert.Equal(t, "https://api.test"+row.next, links.Next.URL, row)
		}
	}
}
