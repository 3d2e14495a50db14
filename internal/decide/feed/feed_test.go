package feed

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	list     = "items: .items\n"
	timed    = list + "updated: .t\n"
	cursors  = "page: {style: cursor, param: c, next: .next, by_position: false}\n"
	resuming = "page: {style: cursor, param: c, next: .next, resume: .resume}\n"
	newest   = "order: newest_first\n"
)

func TestWhatEachPollSends(t *testing.T) {
	for name, row := range map[string]struct {
		fields string
		polls  []string // each is its pages, a colon, and the events
	}{
		"only new keys":       {list, []string{"a b a: +a +b", "a=2 c: +c", ":", "b:"}},
		"versions":            {list + "version: .v", []string{"a=1 b=1: +a +b", "b=1 a=2: ~a", "b=1 a=1: ~a"}},
		"a key's history":     {timed, []string{"a@-3 a@-2: +a ~a", "a@-3 a@-2 b@-1: +b"}},
		"only updated":        {timed + "changes: [updated]", []string{"a@-3:", "a@-2 b@-2: ~a"}},
		"only new":            {timed + "changes: [new]", []string{"a@-3: +a", "a@-2 b@-2: +b"}},
		"created":             {list + "created: .t", []string{"a@-90: +a", "b@-6 c@-5 d: ~b +c +d"}},
		"select":              {list + `select: 'select(.v != "draft")'`, []string{"a=draft b: +b", "a b=draft: +a", "a b:"}},
		"start now":           {timed + cursors + "start: now", []string{"a@-3 >1|b:", "a@-2 c@-9 >1|b: ~a +c"}},
		"start at a time":     {timed + "start: 2026-01-05T11:50:00Z", []string{"a@-11 b@-10 c: +b +c", "a@-1: ~a"}},
		"as listed":           {list + cursors, []string{"d c >1|b a: +d +c +b +a", "d c >1|b e: +e"}},
		"newest first":        {list + cursors + newest, []string{"d c >1|b a: +a +b +c +d", "f e >1|d c >2: +e +f", "f e >1:"}},
		"through the overlap": {timed + cursors + newest, []string{"b@-1 >1|a@-9: +a +b", "b@-1 >1|c@-2 >2|a@-9 >3: +c"}},
		"edited as it shifts": {timed + cursors + newest, []string{"c@-1 b@-2 >1|b@0 a@-3: +a +b +c ~b"}},
		"back to a value":     {list + resuming, []string{"a=on >1|a=off ^r1: +a ~a", "a=on ^r2: ~a", "a=on:"}},
		"there and back":      {list + resuming, []string{"a=on ^r1: +a", "a=off a=on ^r2: ~a ~a"}},
		"history, read again": {list + resuming, []string{"a=1 a=2: +a ~a", "a=1 a=2 b: +b"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, row.fields)
			for _, poll := range row.polls {
				pages, want, _ := strings.Cut(poll, ":")
				assert.NotNil(t, r.pages(pages).Completed, poll)
				r.restart()
				assert.Equal(t, strings.TrimSpace(want), r.sent(), poll)
			}
		})
	}
}

func TestADocumentIsSentWhenItsValueChanges(t *testing.T) {
	r := newRig(t, "select: .n")
	r.serve(`{"n": 12345678901234567890, "m": 1}`, `{"m":1,"n":12345678901234567890}`, `{"n": 2}`, `{"n": 12345678901234567890, "m": 1}`)
	var items []string
	for _, event := range r.take() {
		items = append(items, string(event.Item))
	}
	assert.Equal(t, []string{"12345678901234567890", "2", "12345678901234567890"}, items)
}

func TestSince(t *testing.T) {
	for since, want := range map[string]string{
		"":                             "2026-01-05T11:45:00Z",
		"format: unix, overlap: 0s":    "1767613800",
		"format: unix_ms":              "1767613500000",
		"zone: Asia/Kolkata":           "2026-01-05T17:15:00+05:30",
		"format: '2006-01-02 15h'":     "2026-01-05 11h",
		"template: 'at>{since} & all'": "at>2026-01-05T11:45:00Z & all",
		"max_age: 1m":                  "2026-01-05T11:59:01Z",
	} {
		r := newRig(t, timed+"since: {param: s, "+since+"}")
		assert.Equal(t, home, r.request().URL, "there is no watermark yet")
		r.pages("a@-10 b@-20")
		assert.Equal(t, home+"?s="+url.QueryEscape(want), strings.ReplaceAll(r.request().URL, "%20", "+"), since)
	}
	r := newRig(t, timed+"start: 2026-01-05T10:00:00Z\nsince: {param: s, max_age: 1h}")
	assert.Contains(t, r.pages("a@-1").Warnings[0], "items may have been missed")
}

func TestWatermark(t *testing.T) {
	const never = 999
	for name, row := range map[string]struct {
		fields string
		pages  string
		want   []int // after each page, in minutes from noon
	}{
		"waits for the last page": {cursors, "a@-3 >1|b@-5", []int{never, -3}},
		"never goes back":         {"", "a@-3|b@-5|", []int{-3, -3, -3}},
		"is never in the future":  {"", "a@60", []int{0}},
		"lags after several pages by position": {
			"page: {style: offset, param: o}", "a@-9||a@-9 b@-3|||", []int{never, never, never, -9, -9, -9},
		},
	} {
		r := newRig(t, timed+row.fields)
		var got []int
		for words := range strings.SplitSeq(row.pages, "|") {
			r.pages(words)
			if got = append(got, never); !r.Cursor.Watermark.IsZero() {
				got[len(got)-1] = int(r.Cursor.Watermark.Sub(noon).Minutes())
			}
		}
		assert.Equal(t, row.want, got, name)
	}
}

func TestARefusedPositionRestartsOnce(t *testing.T) {
	gone := source.Response{Status: 410}
	r := newRig(t, list+resuming)
	r.pages("a ^r1|b >p2")
	r.answer(source.Response{Status: 503})
	assert.Equal(t, home+"?c=p2", r.request().URL, "a failed walk goes on from the failed page")
	require.Nil(t, r.answer(gone).Ending)
	assert.Equal(t, home+"?c=r1", r.request().URL)
	require.Nil(t, r.answer(gone).Ending)
	assert.Equal(t, home, r.request().URL)
	r.pages("a b c >p2")
	assert.Equal(t, "+a +b +c", r.sent())
	assert.NotNil(t, r.answer(gone).Ending)
}

func TestEndingsKeepThePagesItems(t *testing.T) {
	for reason, row := range map[spec.Reason][2]string{
		spec.ReasonComplete:        {cursors + "once: true\ndedup: {max_keys: 1}", "a >1|b"},
		spec.ReasonTooLarge:        {cursors + "dedup: {max_keys: 1}", "a >1|b"},
		spec.ReasonPaginationStuck: {cursors + newest, "b >1|a >1"},
		spec.ReasonRefused:         {"page: {style: url, next: .next}", "a b >https://other.test/"},
	} {
		r := newRig(t, list+row[0])
		ending := r.pages(row[1]).Ending
		require.NotNil(t, ending, reason)
		assert.Equal(t, reason, ending.Reason)
		assert.Equal(t, "+a +b", r.sent(), reason)
	}
}

func TestAKeyIsKeptWhileListedAndForTheWindowAfter(t *testing.T) {
	r := newRig(t, list+"dedup: {window: 1h}")
	for _, words := range []string{"a b c", "a b", "a b", "a"} {
		r.pages(words)
		r.now = r.now.Add(2 * time.Hour)
	}
	r.pages("a b c")
	assert.Equal(t, "+a +b +c +c", r.sent())
}

func TestCheckpoint(t *testing.T) {
	const fields = timed + cursors + newest
	r := newRig(t, fields)
	r.pages("a@-9|c@-1 >1")
	text := r.Checkpoint(&r.spec)

	r.restart()
	assert.Equal(t, text, r.Checkpoint(&r.spec))
	r.pages("b@-2 a@-9")
	assert.Equal(t, "+a +b +c", r.sent())

	flipped := []byte(text)
	flipped[len(text)/2] ^= 'a' ^ 'A'
	for _, row := range []struct{ text, fields, fault string }{
		{text[:50] + "\n  " + text[50:] + "\n", fields + "poll: {every: 1h}", ""},
		{text[:len(text)-4], fields, "damaged"},
		{string(flipped), fields, "damaged"},
		{"pk1.", fields, "damaged"},
		{"yesterday", fields, "damaged"},
		{"pk3" + text[3:], fields, "upgrade"},
		{text, fields + "key: .v", "key: changing it"},
		{text, fields + "version: .v", "version: changing it"},
		{text, "updated: .t\nitems: .rows", "items: changing it"},
	} {
		if _, err := Restore(row.text, new(parse(t, row.fields)), "next", SameURL); row.fault == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, row.fault)
		}
	}

	var err error
	r.spec = parse(t, timed)
	r.Feed, err = Restore(text, &r.spec, "next", SameURL)
	require.NoError(t, err)
	assert.Equal(t, home, r.request().URL, "other paging gives up the walk")
	assert.Equal(t, "+a +c", r.sent(), "but not its events")
}

func TestARestartedWalkStillGoesOutOldestFirst(t *testing.T) {
	r := newRig(t, list+cursors+newest)
	r.pages("d c >old")
	require.Nil(t, r.answer(source.Response{Status: 400}).Ending)
	r.pages("h g >1|f e >2|d c >3|b a")
	assert.Equal(t, "+a +b +c +d +e +f +g +h", r.sent())
}

func TestStartingFromNowSendsWhatCameDuringALongFirstWalk(t *testing.T) {
	r := newRig(t, timed+cursors+"start: now")
	r.pages("a@-9 >1")
	r.now = r.now.Add(5 * time.Hour)
	r.restart()
	r.pages("b@-9 c@120")
	assert.Equal(t, "+c", r.sent())
}

func TestACounterInUpdatedOrdersTheVersionsOfAKey(t *testing.T) {
	r := newRig(t, list+"updated: .v")
	r.pages("a=3 a=2 a=1 b=1 b=2")
	assert.Equal(t, "+a +b ~b", r.sent())
	r.pages("a=3 a=2 a=1 b=1 b=2 c=1")
	assert.Equal(t, "+c", r.sent())
}
