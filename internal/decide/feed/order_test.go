package feed

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/ledger"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestWhenAWalkMayStopEarly(t *testing.T) {
	old, recent := Summary{Count: 2, Oldest: noon.Add(-time.Hour).UnixMilli()}, Summary{Count: 2, Oldest: noon.UnixMilli()}
	for name, row := range map[string]struct {
		ordering
		page                     Summary
		sum                      admitted
		reread                   int
		firstWalk, first304, may bool
	}{
		"known rows past the overlap":   {page: old, may: true},
		"known rows within the overlap": {page: recent},
		"a 304 on the first page":       {page: recent, first304: true, may: true},
		"a 304 in a second read":        {page: recent, first304: true, reread: 1},
		"an empty page":                 {},
		"a fresh row":                   {page: old, sum: admitted{fresh: 1}},
		"only rows that shifted":        {page: old, sum: admitted{shifted: 2}},
		"rows left to read again":       {page: old, reread: 3},
		"the first walk":                {page: old, firstWalk: true},
		"after an unfinished walk":      {page: old, ordering: ordering{ReadToEnd: true}},
	} {
		m := watermark{Watermark: noon, RowsToReread: row.reread}
		if !row.firstWalk {
			m.CompletedAt = noon
		}
		assert.Equal(t, row.may, row.mayStop(new(parse(t, timed+newest)), &m, &Walk{Known: 2}, row.page, row.sum, row.first304), name)
		assert.False(t, row.mayStop(new(parse(t, timed)), &m, &Walk{Known: 2}, row.page, row.sum, row.first304), name)
	}
}

func TestBufferedEventsGoOutOldestFirst(t *testing.T) {
	// Pages are parted by "|". A "=" marks a row that the walk has read, "~" one that has changed since, and "!" is a restart.
	for pages, want := range map[string]string{
		"d c|b a":             "a b c d",
		"c b|~b a":            "a b c b",
		"d c|!|g f|e =d|=c b": "b c d e f g",
		"c b|!|d ~c|a":        "a b c d c",
	} {
		r := newRig(t, list+newest)
		var o ordering
		for page, words := range strings.Split(pages, "|") {
			if words == "!" {
				o = ordering{ReadToEnd: true, InsertAt: 1}
				continue
			}
			var decisions []decision
			for _, word := range strings.Fields(words) {
				key := strings.TrimLeft(word, "=~")
				d := decision{item: &item{}, send: word[0] != '=', readInWalk: key != word, before: ledger.Entry{Marked: key != word}}
				d.record.Key = []byte(key)
				decisions = append(decisions, d)
			}
			o.buffer(&r.spec, &r.Inbox, &Walk{}, page, decisions)
		}
		assert.Empty(t, r.sent(), pages)
		r.Inbox.Flush(r.Epoch)
		assert.Equal(t, want, strings.ReplaceAll(r.sent(), "+", ""), pages)
	}
}

func TestAWalkGoesPastOneCopyOfAPageButNotTwo(t *testing.T) {
	for _, byPosition := range []string{"", ", by_position: false"} {
		r := newRig(t, list+newest+"page: {style: number, param: p"+byPosition+"}")
		r.pages("a|")
		require.Equal(t, "+a", r.sent())

		step := r.pages("c|c") // a page's worth of rows was added in between
		require.Nil(t, step.Ending, byPosition)
		require.Nil(t, step.Completed, byPosition)
		r.pages("b|a|")
		assert.Equal(t, "+b +c", r.sent(), byPosition)
	}
	ending := newRig(t, list+"page: {style: number, param: p}").pages("a|a|a").Ending
	require.NotNil(t, ending)
	assert.Equal(t, spec.ReasonPaginationStuck, ending.Reason)
}
