package workflows_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const evidence = "body: account is required; request ID: req-17"

func explained(status int) reply {
	return reply{status: status, body: "account is required"}.with("X-Request-Id", "req-17")
}

func TestAWaitsReceiptHasTheServersExplanation(t *testing.T) {
	for name, tc := range map[string]struct {
		source  string
		replies []reply
	}{
		"a poll":          {jobSpec, []reply{explained(400)}},
		"retries":         {jobSpec + "budget: {requests: 2}", []reply{explained(503)}},
		"a health check":  {"url: https://ci.test\nbudget: {polls: 2}", []reply{explained(503)}},
		"never found":     {jobSpec, []reply{explained(404)}},
		"a mapped status": {jobSpec + "statuses: {410: failure}", []reply{explained(410)}},
		"submit":          {keyless, []reply{explained(422)}},
		"abandon":         {jobSpec + abandons + "budget: {polls: 1}", []reply{running, running, explained(409)}},
		"result":          {jobSpec + `result: '"/r"'`, []reply{done, explained(403)}},
	} {
		receipt := newHarness(t, script(tc.replies...)).run(spec.KindWait, tc.source)
		assert.Contains(t, receipt.Message+strings.Join(receipt.Warnings, " "), evidence, name)
	}
}

func TestAWatchSaysWhatItSent(t *testing.T) {
	const sent = "sent since=2099-01-01T00:00:00Z; sent p=b; page 2 of the list"
	for _, stored := range []bool{false, true} {
		h, _ := storedHarness(t, script(reply{body: `{"items": [{"id": 1}], "next": "b"}`}, reset, explained(503)), accepts)
		var failures []spec.FailedAttempt
		h.at(40*time.Second, func() { failures = h.status().Failures })
		receipt := h.run(spec.KindWatch, fmt.Sprintf("url: https://api.test/list?sig=1\nitems: .items\nstore: %v\nbudget: {time: 1m}\n", stored)+
			"start: 2099-01-01T00:00:00Z\nupdated: .at\nsince: {param: since, overlap: 0s}\npage: {style: cursor, next: .next, param: p}")
		require.Greater(t, len(failures), 1)
		assert.Contains(t, failures[0].Cause, "("+sent+")")
		assert.Equal(t, "HTTP 503 ("+evidence+"; "+sent+")", failures[1].Cause)
		assert.Contains(t, receipt.Message, failures[1].Cause)
	}
}

func TestAnItemThatCannotBeExpandedIsExplained(t *testing.T) {
	withAndWithoutAStore(t, func(t *testing.T, watch string) {
		h, _ := storedHarness(t, listOfIDs(1, script(explained(400))), accepts)
		assert.Contains(t, h.run(spec.KindWatch, watch).Message, `expand of the item "0": HTTP 400 (`+evidence+")")
	})
}

func TestABodyThatDiffersOnEachReplyChangesNothing(t *testing.T) {
	h := newHarness(t, func(r request) reply { return reply{status: 503, body: fmt.Sprint("try ", r.index)} })
	receipt := h.run(spec.KindWait, "url: https://ci.test\nstall_after: 45s\n"+tenSeconds)
	assert.Equal(t, spec.ReasonStalled, receipt.Reason)
	assert.Len(t, receipt.Transitions, 1)
	assert.Empty(t, receipt.Warnings)
	assert.Contains(t, receipt.Message, "body: try 5")
}

func TestDroppedItemsAreCountedOnce(t *testing.T) {
	for _, stored := range []bool{false, true} {
		watch := fmt.Sprintf("url: https://api.test/list\nitems: .\nkey: .\nstore: %v\nbudget: {polls: 3}\n", stored) + tenSeconds
		h, _ := storedHarness(t, listOfIDs(5, found), accepts)
		h.sendAt(5*time.Second, wire.PushUpdate, "[0, 7, 8]")
		assert.Equal(t, 3, h.run(spec.KindWatch, watch+"select: select(. % 2 == 0)").Feed.Dropped, "1, 3 and the pushed 7")

		h, _ = storedHarness(t, listOfIDs(5, found), accepts)
		assert.Equal(t, 4, h.run(spec.KindWatch, watch+`expand: {url: '"/item"'}`+"\nselect: select($listed == 0)").Feed.Dropped)
	}
}

func TestASlowConsumerCountsAsHeldAndAPauseDoesNot(t *testing.T) {
	for _, stored := range []bool{false, true} {
		h, _ := storedHarness(t, listOfIDs(1, found), func() error { return errors.New("down") })
		h.runLength = 45 * time.Second
		var held []time.Duration
		for _, at := range []time.Duration{5, 70, 200} {
			h.at(at*time.Second, func() { held = append(held, h.status().Timing.HeldFor.Std().Round(time.Second)) })
		}
		h.sendAt(100*time.Second, wire.PauseUpdate, "")
		h.run(spec.KindWatch, fmt.Sprintf("url: https://api.test/list\nitems: .\nkey: .\nstore: %v\nbudget: {time: 5m}\ndeliver: {sink: s, give_up_after: 4m}\n", stored)+tenSeconds)
		assert.Equal(t, []time.Duration{0, time.Minute, 90 * time.Second}, held)
	}
}
