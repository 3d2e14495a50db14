package workflows_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// withAndWithoutAStore runs a test on a watch of a list of IDs, which delivers to the sink of storedHarness.
func withAndWithoutAStore(t *testing.T, test func(t *testing.T, watch string)) {
	for _, stored := range []bool{false, true} {
		t.Run(fmt.Sprint("store=", stored), func(t *testing.T) {
			test(t, fmt.Sprintf("url: https://api.test/list\nitems: .\nkey: .\nexpand: {url: '\"/item/\\(.)\"'}\ndeliver: {sink: s}\nstore: %v\n", stored))
		})
	}
}

// listOfIDs serves a list of so many IDs, and has item answer for each.
func listOfIDs(count int, item func(request) reply) func(request) reply {
	return func(r request) reply {
		if r.URL.Path == "/list" {
			return reply{body: "[" + strings.Join(numbersBelow(count), ",") + "]"}
		}
		return item(r)
	}
}

func found(request) reply { return reply{body: `{}`} }

func TestASpentBudgetInMidPageLosesNoItemAndFetchesNoneTwice(t *testing.T) {
	withAndWithoutAStore(t, func(t *testing.T, watch string) {
		h, keys := storedHarness(t, listOfIDs(30, found), accepts)
		receipt := h.run(spec.KindWatch, watch+"once: true\nbudget: {requests: 12}")
		assert.Equal(t, spec.ReasonRequests, receipt.Reason)
		assert.Equal(t, []int{12, 11, 19}, []int{len(h.requests), receipt.Feed.Delivered, receipt.Feed.Unexpanded})

		receipt = h.run(spec.KindWatch, watch+"once: true\nbudget: {polls: 1}\ncheckpoint: "+receipt.Checkpoint)
		require.Equal(t, spec.Satisfied, receipt.Outcome, receipt.Message)
		assert.Equal(t, numbersBelow(30), *keys)
		assert.Len(t, h.requests, 30+2)
	})
}

func TestFailuresOfSomeItemsKeepTheOrderAndAreAllCharged(t *testing.T) {
	withAndWithoutAStore(t, func(t *testing.T, watch string) {
		tried := map[string]bool{}
		h, keys := storedHarness(t, listOfIDs(250, func(r request) reply {
			first := !tried[r.URL.Path]
			tried[r.URL.Path] = true
			switch {
			case first && strings.HasSuffix(r.URL.Path, "7"):
				return reply{status: 503}
			case first && strings.HasSuffix(r.URL.Path, "50"):
				return reply{crash: true}
			}
			return found(r)
		}), accepts)
		h.runLength = 20 * time.Second
		receipt := h.run(spec.KindWatch, watch+"once: true\nbudget: {polls: 1}")
		require.Equal(t, spec.Satisfied, receipt.Outcome, receipt.Message)
		assert.Equal(t, numbersBelow(250), *keys)
		assert.Equal(t, []int{1 + 250 + 25 + 2, 1 + 250 + 25 + 2}, []int{len(h.requests), receipt.Spent.Requests})
	})
}

func TestAPushedItemIsExpandedAtOnceAndSpendsNoPoll(t *testing.T) {
	withAndWithoutAStore(t, func(t *testing.T, watch string) {
		h, keys := storedHarness(t, listOfIDs(1, found), accepts)
		h.at(time.Minute, func() { h.env.UpdateWorkflowNoRejection(wire.PushUpdate, "push", t, json.RawMessage(`[0, 7]`)) })
		receipt := h.run(spec.KindWatch, watch+"poll: {every: 10m, jitter: 0}\nbudget: {polls: 2}")
		assert.Equal(t, []string{"0", "7"}, *keys)
		assert.Equal(t, []int{0, 0, 60, 600}, h.seconds())
		assert.Equal(t, 2, receipt.Spent.Polls)
	})
}

func TestAnItemOnAnotherOriginIsNotFetchedAndStaysInTheCheckpoint(t *testing.T) {
	h := newHarness(t, script(reply{body: `["https://other.test/1"]`}))
	receipt := h.run(spec.KindWatch, "url: https://api.test/\nitems: .\nkey: .\nexpand: {url: .}")
	assert.Equal(t, spec.ReasonRefused, receipt.Reason)
	assert.Contains(t, receipt.Message, "expand.url")
	assert.Equal(t, []int{1, 1}, []int{len(h.requests), receipt.Feed.Unexpanded})
}

func TestAWaitPostsItsPagesAndGetsItsResult(t *testing.T) {
	var asked []string
	h := newHarness(t, func(r request) reply {
		body, _ := io.ReadAll(cmp.Or[io.Reader](r.Body, strings.NewReader("")))
		asked = append(asked, r.Method+" "+string(body))
		if string(body) == `{"after":null}` {
			return reply{body: `{"jobs": [{"id": 1}], "next": "x"}`}
		}
		return reply{body: `{"jobs": [{"id": 2}]}`}
	})
	receipt := h.run(spec.KindWait, `{url: "https://api.test/", method: POST, read_only: true, body: "{after: $page}", items: .jobs,
		page: {style: cursor, next: .next}, state: length, success: ["2"], result: '"/out"'}`)
	require.Equal(t, spec.Satisfied, receipt.Outcome, receipt.Message)
	walk := []string{`POST {"after":null}`, `POST {"after":"x"}`}
	assert.Equal(t, slices.Concat(walk, walk, []string{"GET "}), asked)
}

func TestANewestFirstListIsExpandedOldestFirst(t *testing.T) {
	withAndWithoutAStore(t, func(t *testing.T, watch string) {
		padding := strings.Repeat("x", 100<<10)
		h, keys := storedHarness(t, func(r request) reply {
			page, _ := strconv.Atoi(r.URL.Query().Get("p"))
			if r.URL.Path != "/list" || page > 3 {
				return reply{body: "[]"}
			}
			return reply{body: fmt.Sprintf(`[{"id": %d, "padding": %q}]`, 3-page, padding)}
		}, accepts)
		watch = strings.NewReplacer("key: .", "order: newest_first", `\(.)`, `\(.id)`).Replace(watch)
		h.run(spec.KindWatch, watch+"once: true\npage: {style: offset, param: p}")
		assert.Equal(t, numbersBelow(4), *keys)
	})
}
