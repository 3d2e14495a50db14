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

const post = list + "method: POST\nread_only: true\n"

// asked returns the query and the body of the next request.
func (r *rig) asked() string {
	request, err := r.request().Poll(&r.spec.Endpoint, r.spec.Page)
	if err != nil {
		return err.Message
	}
	return strings.TrimPrefix(request.URL, home) + string(request.Body)
}

func TestWhatABodySends(t *testing.T) {
	for name, row := range map[string]struct {
		fields string
		bodies []string // one less than there are requests
		want   []string
	}{
		"a cursor stays text": {
			"body: '{after: $page}'\npage: {style: cursor, next: .next}",
			[]string{`{"items": [], "next": "a\"&b"}`, `{"items": []}`}, []string{`{"after":null}`, `{"after":"a\"&b"}`, `{"after":null}`},
		},
		"a cursor keeps its type": {
			"body: '[$page]'\npage: {style: cursor, next: .next}",
			[]string{`{"items": [], "next": 9007199254740993}`, `{"items": [], "next": [1, "x"]}`, `{"items": [], "next": []}`},
			[]string{`[null]`, `[9007199254740993]`, `[[1,"x"]]`, `[null]`},
		},
		"a cursor in both": {
			"body: '[$page]'\npage: {style: cursor, next: .next, param: p}", []string{`{"items": [], "next": "a b"}`}, []string{`[null]`, `?p=a%20b["a b"]`},
		},
		"an offset":       {"body: '[$page]'\npage: {style: offset}", []string{page("a b"), page("c"), page("")}, []string{`[0]`, `[2]`, `[3]`, `[0]`}},
		"a number":        {`body: '"page=\($page)"'` + "\npage: {style: number}", []string{page("a")}, []string{`page=1`, `page=2`}},
		"a resume cursor": {"body: '[$page]'\npage: {resume: .resume}", []string{page("a ^r1"), page("")}, []string{`[null]`, `["r1"]`, `["r1"]`}},
		"a next URL keeps the range": {
			"body: '[$since, $until]'\nupdated: .t\nsince: {format: unix, overlap: 0s}\npage: {style: url, next: .next}",
			[]string{page("a@-1 >?n=x"), page("")}, []string{`[null,"1767614400"]`, `?n=x[null,"1767614400"]`, `["1767614340","1767614402"]`},
		},
		"a mistake names the field": {"body: '$page + 1'\npage: {style: cursor, next: .next}", []string{page(">x")}, []string{"1", "body failed"}},
		"so does nothing to send":   {"body: .query", nil, []string{"body failed"}},
	} {
		r := newRig(t, post+row.fields)
		for i, want := range row.want {
			if got := r.asked(); want != "body failed" || !strings.HasPrefix(got, want) {
				assert.Equal(t, want, got, name)
			}
			if i < len(row.bodies) {
				require.Nil(t, r.serve(row.bodies[i]).Ending, name)
			}
		}
	}
}

func TestACursorInTheBodyThatComesAgainIsALoop(t *testing.T) {
	r := newRig(t, post+"body: '[$page]'\npage: {style: cursor, next: .next}")
	assert.Equal(t, spec.ReasonPaginationStuck, r.pages("a >x|b >y|c >x").Ending.Reason)
}

func TestOnlyJSONGetsAContentTypeAndTheSpecsWins(t *testing.T) {
	for fields, want := range map[string]map[string]string{
		"body: '{}'": {"Content-Type": "application/json"}, `body: '"a=1"'`: nil, "body: '{}'\nheaders: {content-type: x/y}": {"content-type": "x/y"},
	} {
		r := newRig(t, post+fields)
		request, _ := r.request().Poll(&r.spec.Endpoint, r.spec.Page)
		assert.Equal(t, want, request.Headers, fields)
	}
}

func TestABodyIsAPartOfAWatchsIdentity(t *testing.T) {
	require.ErrorContains(t, CheckChange(new(parse(t, post+"body: '1'")), new(parse(t, post+"body: '2'")), SameURL), "body: changing it")
}

const windows = list + "updated: .t\nsince: {param: s, until_param: u, format: '2006-01-02T15:04', window: 1h, overlap: 10m}\n"

func TestAPollWalksOneWindowAtATimeUpToNow(t *testing.T) {
	r := newRig(t, windows+"start: 2026-01-05T09:30:00Z\nonce: true")
	var asked []string
	for _, words := range []string{"a@-140", "", "b@-50", "c@-5"} {
		asked = append(asked, strings.NewReplacer("%3A", ":", "2026-01-05T", "").Replace(r.asked()))
		step := r.pages(words)
		assert.Equal(t, len(asked) == 4, step.Ending != nil)
		assert.False(t, step.Quiet)
	}
	assert.Equal(t, []string{"?s=09:20&u=10:20", "?s=10:10&u=11:10", "?s=11:00&u=12:00", "?s=11:50&u=12:00"}, asked)
	assert.Equal(t, "+a +b +c", r.sent())
	assert.Equal(t, 1, r.spend.Polls)
}

func TestAnEmptyWindowMovesTheWatermark(t *testing.T) {
	r := newRig(t, windows+"start: now")
	r.pages("")
	assert.Equal(t, noon, r.Cursor.Watermark)
	r.now = noon.Add(90 * time.Minute)
	r.pages("")
	assert.Equal(t, noon.Add(50*time.Minute), r.Cursor.Watermark)
	assert.True(t, r.spend.InPoll)
	r.pages("")
	assert.Equal(t, noon.Add(90*time.Minute+time.Second), r.Cursor.Watermark)
	assert.Equal(t, 2, r.spend.Polls)
	assert.Equal(t, 2, r.stats.EmptyPolls)
}

func TestAnErrorInsideAGraphQL200IsNoPage(t *testing.T) {
	for body, fails := range map[string]bool{
		`{"data": {"nodes": null}, "errors": [{"message": "timeout"}]}`: true, `{"data": {"nodes": []}, "errors": [{"message": "timeout"}]}`: true,
		`{"data": null, "errors": [{}]}`: true, `{"errors": [{}]}`: true, `{"data": {"nodes": []}, "errors": []}`: false,
	} {
		step := newRig(t, "method: POST\nread_only: true\nbody: '{}'\nitems: .data.nodes").serve(body)
		require.Equal(t, fails, step.Failure != nil, body)
		assert.True(t, !strings.Contains(body, "timeout") || strings.Contains(step.Failure.Cause, "timeout"))
	}
}

func TestAWindowWithNoTimesSendsWhatCameWhileItsFirstPollFailed(t *testing.T) {
	r := newRig(t, list+"start: now\nsince: {param: s, until_param: u, format: unix, window: 1h, overlap: 0s}")
	assert.Equal(t, "?s=1767614399&u=1767614400", r.asked(), "a range is never empty")
	r.act("503")
	r.now = noon.Add(time.Minute)
	assert.Equal(t, "?s=1767614399&u=1767614400", r.asked())
	r.pages("old")
	assert.Equal(t, "?s=1767614400&u=1767614461", r.asked())
	r.pages("new")
	assert.Equal(t, "+new", r.sent())
}

func TestAStaleDateDoesNotHoldTheEndOfARangeBack(t *testing.T) {
	for _, window := range []string{"", ", window: 1h"} {
		r := newRig(t, list+"updated: .t\nstart: now\nsince: {param: s, until_param: u, format: unix"+window+"}")
		for range 3 {
			step := r.answer(source.Response{Status: 200, Body: []byte(page("")), Headers: map[string]string{"date": "Mon, 05 Jan 2026 11:50:00 GMT"}})
			assert.False(t, step.Completed.Window.Behind)
			r.now = r.now.Add(time.Minute)
			assert.Contains(t, r.asked(), fmt.Sprint("u=", r.now.Unix()))
		}
	}
}

func TestAMessageInPlaceOfCSVMovesNoWindowOn(t *testing.T) {
	r := newRig(t, "format: csv\nstart: now\nsince: {param: s, until_param: u, window: 1h}")
	assert.Contains(t, r.serve("Rate limit exceeded\n").Failure.Cause, "looks like a message")
	assert.Zero(t, r.Cursor.Watermark)
	assert.Nil(t, r.serve("id\n").Failure)
}

func TestARangeInATemplateIsNeverEmpty(t *testing.T) {
	r := newRig(t, list+"updated: .t\nstart: 2030-01-01T00:00:00Z\nsince: {param: q, template: '{since}..{until}', format: unix}")
	assert.Contains(t, r.asked(), fmt.Sprintf("q=%d..%d", r.now.Unix()-1, r.now.Unix()))
}
