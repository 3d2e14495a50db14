package workflows_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"

	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	checksSpec = healthSpec + tenSeconds + `items: .checks
state: 'if length == 0 then "none" elif any(. == "failed") then "failed" elif all(. != "running") then "done" else "running" end'
success: [done]
failure: [failed]
output: length
`
	byCursor = "page: {style: cursor, param: c, next: .next}\n"
	onePoll  = "budget: {polls: 1}\n"
)

// checks is a page whose cursor is next, or the last page for "".
func checks(next string, states ...string) reply {
	encoded, _ := json.Marshal(map[string]any{"checks": states, "next": next})
	return reply{body: string(encoded)}
}

func TestAPagedWaitJudgesOnlyTheWholeList(t *testing.T) {
	first, last, gone := checks("2", "done"), checks("", "done"), reply{status: 410}
	link := func(url string) reply { return last.with("Link", "<"+url+`>; rel="next"`) }
	for name, c := range map[string]struct {
		fields  string
		replies []reply
		ending  string
		queries string // of the requests, with - for none
	}{
		"every page is done":        {byCursor + onePoll, []reply{first, last, first, last}, "satisfied state", "- c=2 - c=2"},
		"by Link":                   {"", []reply{link("?p=2"), last, link("?p=2"), last}, "satisfied state", "- p=2 - p=2"},
		"by number":                 {"page: {style: number, param: p}", []reply{last, checks(""), last, checks("")}, "satisfied state", "p=1 p=2 p=1 p=2"},
		"a failure on page two":     {byCursor, []reply{first, checks("", "failed")}, "target_failed state", "- c=2"},
		"each poll starts over":     {byCursor, []reply{checks("2", "running"), last, first, last, first, last}, "satisfied state", "- c=2 - c=2 - c=2"},
		"an empty list":             {byCursor + onePoll, []reply{checks("")}, "budget_exhausted polls", "-"},
		"an empty page with more":   {byCursor, []reply{first, checks("3"), checks("", "failed")}, "target_failed state", "- c=2 c=3"},
		"page two is retried":       {byCursor, []reply{first, unavailable, last}, "satisfied state", "- c=2 c=2 -"},
		"an outage drops the pages": {byCursor + "retry: {attempts: 1}", []reply{checks("2", "failed"), unavailable, last}, "satisfied state", "- c=2 -"},
		"page two has no list":      {byCursor + "unknown_for: 0s", []reply{first, {body: "{}"}}, "observation_error unknown_state", "- c=2"},
		"page two is not JSON":      {byCursor + "unknown_for: 0s", []reply{first, {body: "<html>"}}, "observation_error unknown_state", "- c=2"},
		"a cursor expires":          {byCursor + onePoll, []reply{checks("2", "running"), gone, checks("3", "done"), last}, "satisfied state", "- c=2 - c=3 -"},
		"a cursor expires twice":    {byCursor, []reply{first, gone, first, gone}, "observation_error http_status", "- c=2 - c=2"},
		"a cursor comes round":      {byCursor, []reply{first}, "observation_error pagination_stuck", "- c=2"},
		"the number is ignored":     {"page: {style: number, param: p}", []reply{last}, "observation_error pagination_stuck", "p=1 p=2"},
		"a link leaves the origin":  {"", []reply{link("https://other.test/2")}, "observation_error refused", "-"},
		"requests end mid-walk":     {byCursor + "budget: {requests: 2}", []reply{first, checks("3", "done"), last}, "budget_exhausted requests", "- c=2"},
		"time ends mid-walk":        {byCursor + "budget: {time: 1m}", []reply{first.with("Retry-After", "600"), last}, "budget_exhausted deadline", "-"},

		"the second walk disagrees":       {byCursor + onePoll, []reply{first, last, first, checks("", "failed")}, "target_failed state", "- c=2 - c=2"},
		"the second walk loses a row":     {byCursor + onePoll, []reply{first, checks("", "done", "done"), first, last, first, checks("", "failed")}, "target_failed state", "- c=2 - c=2 - c=2"},
		"the second walk has other rows":  {byCursor + onePoll, []reply{checks("2", "a"), last, checks("2", "x"), last, first, checks("", "failed")}, "target_failed state", "- c=2 - c=2 - c=2"},
		"the rows never stand still":      {byCursor + onePoll, []reply{checks("2", "a"), last, checks("2", "b"), last, checks("2", "c"), last}, "satisfied state", "- c=2 - c=2 - c=2"},
		"the second walk is not paid for": {byCursor + "budget: {requests: 3}", []reply{first, last, first, last}, "budget_exhausted requests", "- c=2 -"},
		"a rule passes a dead end":        {onePoll + "statuses: {200: success}\npage: {more: 'true'}", []reply{last}, "budget_exhausted polls", "-"},

		"a rule passes the only page":  {byCursor + `classify: '"success"'`, []reply{last}, "satisfied state", "-"},
		"a rule passes page one":       {byCursor + onePoll + `classify: 'if .checks == ["done"] then "success" else null end'`, []reply{first, checks("", "failed")}, "budget_exhausted polls", "-"},
		"a rule passes the last page":  {byCursor + onePoll + `classify: 'if .checks == ["done"] then "success" else null end'`, []reply{checks("2", "failed"), last}, "budget_exhausted polls", "- c=2"},
		"a rule passes a stale cursor": {byCursor + onePoll + "statuses: {404: success}", []reply{checks("2", "running"), notFound}, "budget_exhausted polls", "- c=2"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, script(c.replies...))
			receipt := h.run(spec.KindWait, checksSpec+c.fields)
			assert.Equal(t, c.ending, ended(receipt), receipt.Message)
			var queries []string
			for _, r := range h.requests {
				if queries = append(queries, r.URL.RawQuery); r.URL.RawQuery == "" {
					queries[r.index] = "-"
				}
			}
			assert.Equal(t, c.queries, strings.Join(queries, " "))
			assert.Len(t, h.requests, receipt.Spent.Requests)
		})
	}
}

func TestAPagedWaitSendsNoValidatorsAndOutputsTheJoinedList(t *testing.T) {
	h := newHarness(t, script(checks("", "running").with("ETag", `"1"`), checks("2", "done", "done"), checks("", "done"), checks("2", "done", "done"), checks("", "done")))
	receipt := h.run(spec.KindWait, checksSpec+byCursor)
	assert.JSONEq(t, "3", string(receipt.Output))
	assert.Equal(t, 2, receipt.Spent.Polls)
	assert.Empty(t, h.requests[1].Header.Get("If-None-Match"))
}

func TestPagesPastTheLimitEndAWaitAndNameTheWayOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	h := newHarness(t, func(r request) reply {
		states := make([]string, 20000)
		for i := range states {
			states[i] = fmt.Sprintf("%x", random.Uint64())
		}
		return checks(fmt.Sprint(r.index+2), states...)
	})
	receipt := h.run(spec.KindWait, checksSpec+byCursor+"budget: {requests: 10}")
	assert.Equal(t, "observation_error too_large", ended(receipt))
	assert.Contains(t, receipt.Message, "keep less of each")
}

// longList serves pages of states that do not compress, and then a last page.
func longList(pages, perPage int, last func() reply) func(request) reply {
	return func(r request) reply {
		number, _ := strconv.Atoi(r.URL.Query().Get("c"))
		if number == pages-1 {
			return last()
		}
		return checks(fmt.Sprint(number+1), randomStates(number, perPage)...)
	}
}

func randomStates(seed, count int) []string {
	random, states := rand.New(rand.NewPCG(1, uint64(seed))), make([]string, count)
	for i := range states {
		states[i] = fmt.Sprintf("%016x", random.Uint64())
	}
	return states
}

const countSpec = healthSpec + byCursor + onePoll + `items: .checks
state: last
success: [done]
output: '[length, $status, $headers["x-run"]]'
`

func TestALongWalkDoesNotWriteItsPagesAgainWithEachRequest(t *testing.T) {
	h := newHarness(t, longList(60, 100, func() reply { return checks("", "done").with("X-Run", "7") }))
	largest := 0
	h.prepared = func() {
		h.env.SetOnActivityStartedListener(func(_ *activity.Info, _ context.Context, args converter.EncodedValues) {
			var input json.RawMessage
			assert.NoError(t, args.Get(&input))
			largest = max(largest, len(input))
		})
	}
	receipt := h.run(spec.KindWait, countSpec)
	assert.Equal(t, "satisfied state", ended(receipt))
	assert.JSONEq(t, `[5901, 200, "7"]`, string(receipt.Output))
	assert.Equal(t, 120, receipt.Spent.Requests)
	assert.Positive(t, largest)
	assert.Less(t, largest, 10<<10, "the pages come to over 50 KiB")
}

func TestALastPageTooLargeForHistoryIsAskedForAgainWithTheOthers(t *testing.T) {
	last := checks("", append(randomStates(99, 140_000), "done")...)
	receipt := newHarness(t, longList(3, 1000, func() reply { return last })).run(spec.KindWait, countSpec)
	assert.JSONEq(t, `[142001, 200, null]`, string(receipt.Output))
	assert.Equal(t, 8, receipt.Spent.Requests)
}

func TestAnEndlessEmptyWalkIsSuspendedAndSatisfiesNothing(t *testing.T) {
	h := newHarness(t, func(r request) reply { return checks(fmt.Sprint("c", r.index)) })
	receipt := h.run(spec.KindWait, healthSpec+tenSeconds+byCursor+"items: .checks\nstate: all\nsuccess: [true]\nbudget: {polls: 2}")
	assert.Equal(t, "budget_exhausted polls", ended(receipt))
	assert.Len(t, h.requests, 200)
	assert.Equal(t, "c=c99", h.requests[100].URL.RawQuery, "the next poll goes on from there")
	assert.Equal(t, 10, h.seconds()[100])
	assert.Equal(t, []string{paging.SuspendedWarning}, receipt.Warnings)
}
