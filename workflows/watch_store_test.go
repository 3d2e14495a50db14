package workflows_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/activities"
	_ "github.com/pollkeeper/pollkeeper/internal/store/database/drivers"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const storedWatch = "url: https://api.test/list\nitems: .items\nstore: true\npage: {style: cursor, next: .next, param: p}\n"

// storedHarness has a store, and a sink that collects the keys of the events that accept lets through.
func storedHarness(t *testing.T, api func(request) reply, accept func() error) (*harness, *[]string) {
	h, keys := newHarness(t, api), new([]string)
	h.config.Store.SQLite = filepath.Join(t.TempDir(), "store.db")
	t.Cleanup(func() { _ = h.store.Close() })
	h.config.Sinks = map[string]activities.Sink{"s": {Func: func(_ context.Context, d activities.Delivery) error {
		if err := accept(); err != nil {
			return err
		}
		for _, event := range d.Events {
			*keys = append(*keys, event.Key)
		}
		if d.Poke != nil {
			*keys = append(*keys, fmt.Sprint("poke for ", d.Poke.Pending))
		}
		return nil
	}}}
	return h, keys
}

func accepts() error { return nil }

// pagesUpTo lists one item on each page.
func pagesUpTo(last int) func(request) reply {
	return func(r request) reply {
		page, _ := strconv.Atoi(r.URL.Query().Get("p"))
		return reply{body: fmt.Sprintf(`{"items": [{"id": %d}], "next": %s}`, page, map[bool]string{true: "null", false: strconv.Itoa(page + 1)}[page == last])}
	}
}

func numbersBelow(n int) (numbers []string) {
	for i := range n {
		numbers = append(numbers, strconv.Itoa(i))
	}
	return numbers
}

func TestAWalkThatIsLostSpendsNoMoreThanItsBudgetAndLosesNothing(t *testing.T) {
	for crashAt := range 14 {
		h, keys := storedHarness(t, func(r request) reply {
			answer := pagesUpTo(99)(r)
			answer.crash = r.index == crashAt
			return answer
		}, accepts)
		receipt := h.run(spec.KindWatch, storedWatch+"deliver: {sink: s}\nbudget: {requests: 15}")
		assert.Equal(t, spec.ReasonRequests, receipt.Reason, crashAt)
		assert.LessOrEqual(t, len(h.requests), 15, crashAt)
		assert.False(t, receipt.Spent.Exact, crashAt)
		assert.Equal(t, numbersBelow(len(h.requests)-1), *keys, "each page that was read is delivered, also from the lost activity")
		assert.Equal(t, len(*keys), receipt.Feed.Delivered, crashAt)
	}
}

func TestATargetThatRefusesHoldsAStoredWatchAfterOnePage(t *testing.T) {
	var h *harness
	h, keys := storedHarness(t, pagesUpTo(29), func() error {
		if h.env.Now().Sub(epoch) < time.Hour {
			return errors.New("down")
		}
		return nil
	})
	h.runLength = 20 * time.Minute
	h.at(50*time.Minute, func() { assert.Len(t, h.requests, 1) })
	receipt := h.run(spec.KindWatch, storedWatch+"deliver: {sink: s, batch: 4}\nonce: true")
	require.Equal(t, spec.Satisfied, receipt.Outcome, receipt.Message)
	assert.Equal(t, numbersBelow(30), *keys)
	assert.Equal(t, spec.Spent{Time: receipt.Spent.Time, Polls: 1, Requests: 30, Exact: true}, receipt.Spent)
	assert.Greater(t, h.runs, 2)
}

func TestAStoredWatchThatEndsInMidWalkSendsWhatItBuffered(t *testing.T) {
	h, keys := storedHarness(t, pagesUpTo(99), accepts)
	h.run(spec.KindWatch, storedWatch+"deliver: {sink: s}\norder: newest_first\nbudget: {requests: 3}")
	assert.Equal(t, []string{"2", "1", "0"}, *keys)
}

func TestOnePokeCoversAStoredWalk(t *testing.T) {
	h, keys := storedHarness(t, pagesUpTo(9), accepts)
	h.run(spec.KindWatch, storedWatch+"wake: {sink: s}\nonce: true")
	assert.Equal(t, []string{"poke for 10"}, *keys)
}

func TestWithheldDeletionsMakeAWatchUnhealthyUntilTheFieldIsRaised(t *testing.T) {
	all, _ := json.Marshal(map[string]any{"items": numbersBelow(20)})
	h, keys := storedHarness(t, script(reply{body: string(all)}, reply{body: `{"items": []}`}), accepts)
	h.at(5*time.Minute, func() {
		assert.Contains(t, h.status().Unhealthy, "deletions.at_most")
		assert.Empty(t, *keys)
		h.env.UpdateWorkflowNoRejection(wire.SpecUpdate, "raise", t, json.RawMessage(`{"deletions": {"at_most": 1}}`))
	})
	h.at(8*time.Minute, func() { assert.Empty(t, h.status().Unhealthy) })
	h.run(spec.KindWatch, storedWatch+"key: .\nchanges: [deleted]\ndeliver: {sink: s}\nbudget: {time: 10m}")
	assert.Equal(t, numbersBelow(20), *keys)
}
