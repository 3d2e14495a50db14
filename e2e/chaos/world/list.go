package world

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
)

// A watch promises to find a row unless consecutive walks skip it, so this many walks are left alone after rows have moved.
const sparedWalks = 2

// walks tracks a poller's walks from the server's side. A walk counts at its second page, since a first page may be requested twice.
type walks struct {
	begun  bool // a first page was the last to be listed
	spared int  // how many more walks to leave alone
}

type page struct {
	Items  []record `json:"items"`
	Last   string   `json:"last,omitempty"`
	Cursor string   `json:"cursor,omitempty"`
	Next   string   `json:"next,omitempty"`
}

// list returns a page, which has both a cursor and a URL for the next one. It also returns that URL for the Link header.
func (f *feed) list(asked url.URL) (page, string) {
	query := asked.Query()
	from, to := rangeOf(query)
	position, _ := strconv.ParseInt(query.Get(f.param), 10, 64) // 0 if absent
	var skip int
	switch f.counts {
	case rows:
		skip = int(position)
	case pages:
		skip = max(int(position)-1, 0) * f.pageSize
	}
	afterKey := f.counts == keyset && query.Has(f.param)
	first := skip == 0 && !afterKey
	if f.walks.begun && !first {
		f.moveRows(f.listed(from, to))
	}
	f.walks.begun = first

	listed := slices.DeleteFunc(f.listed(from, to), func(r record) bool { return afterKey && f.position(r) <= position })
	listed = listed[min(skip, len(listed)):]
	p := page{Items: listed[:min(f.pageSize, len(listed))]}
	if len(p.Items) > 0 {
		p.Last = strconv.FormatInt(f.position(p.Items[len(p.Items)-1]), 10)
	}
	if len(listed) > f.pageSize {
		p.Cursor = map[unit]string{keyset: p.Last, rows: strconv.Itoa(skip + f.pageSize), pages: strconv.Itoa(skip/f.pageSize + 2)}[f.counts]
		query.Set(f.param, p.Cursor)
		asked.RawQuery = query.Encode()
		p.Next = asked.String()
	}
	return p, p.Next
}

// rangeOf returns a zero time for an end that the query leaves open.
func rangeOf(query url.Values) (from, to time.Time) {
	from, _ = time.Parse(time.RFC3339, query.Get("since"))
	to, _ = time.Parse(time.RFC3339, query.Get("until"))
	return from, to
}

func (f *feed) listed(from, to time.Time) []record {
	listed := slices.DeleteFunc(slices.Clone(f.records), func(r record) bool {
		return r.deleted || r.Updated.Before(from) || !to.IsZero() && r.Updated.After(to)
	})
	slices.SortFunc(listed, func(a, b record) int { return cmp.Compare(f.position(a), f.position(b)) })
	return listed[:max(len(listed)-f.hidden, 0)]
}

// moveRows edits the first row of the page that was just read, and deletes its last, so that later rows move up.
func (f *feed) moveRows(listed []record) {
	if f.walks.spared > 0 {
		f.walks.spared--
		return
	}
	if f.still || len(listed) <= f.pageSize {
		return
	}
	f.walks.spared = sparedWalks
	if f.edit(&f.records[listed[0].number]) {
		f.moves[judge.EditedInWalk]++
	}
	f.records[listed[f.pageSize-1].number].deleted = true
	f.moves[judge.DeletedInWalk]++
}
