package workflows_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	feedHead   = "url: https://api.test/list\nitems: .\n"
	eachMinute = feedHead + "poll: {every: 1m, jitter: 0}\n"
	toSink     = "deliver: {sink: out, batch: 2, give_up_after: 10m}\n"
)

func listing(ids ...any) reply {
	var items []string
	for _, id := range ids {
		items = append(items, fmt.Sprintf(`{"id": "%v"}`, id))
	}
	return reply{body: "[" + strings.Join(items, ",") + "]"}
}

func keysOf(events []spec.Event) string {
	var keys []string
	for _, event := range events {
		keys = append(keys, event.Key)
	}
	return strings.Join(keys, " ")
}

// consumer is the sink "out". It refuses the calls, counted from 0, that refuses picks.
type consumer struct {
	offered [][]spec.Event
	at      []time.Duration
	taken   []spec.Event
}

func (h *harness) consume(refuses func(call int) bool) *consumer {
	c := &consumer{}
	h.config.Sinks = map[string]activities.Sink{"out": {Func: func(_ context.Context, d activities.Delivery) error {
		c.offered, c.at = append(c.offered, d.Events), append(c.at, h.env.Now().Sub(epoch))
		if refuses(len(c.offered) - 1) {
			return errors.New("the disk is full")
		}
		c.taken = append(c.taken, d.Events...)
		return nil
	}}}
	return c
}

func (h *harness) inbox() (events []spec.Event) {
	value, err := h.env.QueryWorkflow(wire.InboxQuery)
	require.NoError(h.t, err)
	require.NoError(h.t, value.Get(&events))
	return events
}

// ack acknowledges up to an event. The error is filled in once the workflow has answered.
func (h *harness) ack(id string) *error {
	answer := errors.New("no answer")
	h.env.UpdateWorkflow(wire.AckUpdate, "ack "+id, &testsuite.TestUpdateCallback{
		OnAccept: func() {}, OnReject: func(err error) { answer = err }, OnComplete: func(_ any, err error) { answer = err },
	}, id)
	return &answer
}

func leftIn(t *testing.T, receipt spec.Receipt) (left []spec.Event) {
	in, err := feed.InboxOf(receipt.Checkpoint)
	require.NoError(t, err)
	for events, err := range in.Events("", 0) {
		require.NoError(t, err)
		left = append(left, events...)
	}
	return left
}

// lateFeed is polled from its minute 10. R3 was updated at minute 9, and is not visible until 12.
func lateFeed(r request) reply {
	since, _ := time.Parse(time.RFC3339, r.URL.Query().Get("since"))
	var items []string
	for i, minutes := range [][2]time.Duration{{3, 3}, {8, 8}, {9, 12}, {14, 14}, {18, 18}} {
		if updated := epoch.Add((minutes[0] - 10) * time.Minute); (minutes[1]-10)*time.Minute <= r.at && !updated.Before(since) {
			items = append(items, fmt.Sprintf(`{"id": "R%d", "t": %d}`, i+1, updated.Unix()))
		}
	}
	return reply{body: "[" + strings.Join(items, ",") + "]"}
}

const lateWatch = feedHead + "updated: .t\nsince: {param: since, overlap: 5m}\npoll: {every: 10m, jitter: 0}\nbudget: {polls: 3}\n"

func TestWatchActsOnceOnEachLateRecord(t *testing.T) {
	h := newHarness(t, lateFeed)
	c := h.consume(func(int) bool { return false })
	receipt := h.run(spec.KindWatch, lateWatch+toSink)
	assert.Equal(t, "R1 R2 R3 R4 R5", keysOf(c.taken))
	assert.Equal(t, []int{0, 600, 1200}, h.seconds())
	assert.Equal(t, []int{5, 4, 0}, []int{receipt.Feed.Delivered, receipt.Feed.Duplicates, receipt.Feed.Pending})
	assert.Equal(t, epoch.Add(8*time.Minute), receipt.Feed.Watermark)
}

func TestWatchFileSinkIgnoresWhatALostRunWrote(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.jsonl")
	run := func(source string) spec.Receipt {
		h := newHarness(t, lateFeed)
		h.config.Sinks = map[string]activities.Sink{"out": {File: path}}
		return h.run(spec.KindWatch, source)
	}
	// Both later runs start with the same five events undelivered, as if the first had died before it reported.
	undelivered := run(lateWatch).Checkpoint
	for range 2 {
		assert.Equal(t, 5, run(lateWatch+toSink+"checkpoint: "+undelivered).Feed.Delivered)
	}
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, 5, strings.Count(string(written), "\n"))
}

func TestWatchCarriesLedgerInboxAndSpendIntoNewRuns(t *testing.T) {
	h := newHarness(t, func(r request) reply { return listing("a", r.index) })
	h.runLength = 100 * time.Second
	var early []spec.Event
	var acked, unknown *error
	h.at(90*time.Second, func() { early = h.inbox() })
	h.at(210*time.Second, func() { acked, unknown = h.ack(early[1].ID), h.ack("nosuch-99") })
	receipt := h.run(spec.KindWatch, eachMinute+"budget: {requests: 7}")

	assert.Greater(t, h.runs, 2)
	assert.Equal(t, []int{0, 60, 120, 180, 240, 300, 360}, h.seconds())
	assert.Equal(t, "budget_exhausted requests", ended(receipt))
	assert.NoError(t, *acked)
	assert.ErrorContains(t, *unknown, "has no event")
	left := leftIn(t, receipt)
	require.Equal(t, "1 2 3 4 5 6", keysOf(left))
	assert.Equal(t, early[2].ID, left[0].ID)
	assert.Equal(t, []int{7, 2, 6}, []int{receipt.Spent.Requests, receipt.Feed.Delivered, receipt.Feed.Duplicates})
}

func TestWatchHoldsPollingWhileTheInboxIsFull(t *testing.T) {
	h := newHarness(t, script(listing(noise(1, 300<<10)), listing("b")))
	h.at(time.Hour, func() {
		assert.Equal(t, "the inbox is full", h.status().Held)
		h.ack(h.inbox()[0].ID)
	})
	receipt := h.run(spec.KindWatch, eachMinute+"budget: {polls: 2}")
	assert.Equal(t, []int{0, 3600}, h.seconds())
	assert.Equal(t, "b", keysOf(leftIn(t, receipt)))
}

func TestWatchRetriesARefusedBatchAndHoldsPolling(t *testing.T) {
	h := newHarness(t, script(reply{body: `[{"id": "a", "t": 1700000001}, {"id": "b", "t": 1700000002}, {"id": "c", "t": 1700000003}]`}))
	h.runLength = 50 * time.Second
	c := h.consume(func(call int) bool { return call >= 1 && call <= 7 })
	var acked *error
	h.at(70*time.Second, func() {
		assert.Contains(t, h.status().Held, "the disk is full")
		assert.Zero(t, h.status().Feed.Watermark)
		acked = h.ack(h.inbox()[0].ID)
	})
	receipt := h.run(spec.KindWatch, eachMinute+toSink+"updated: .t\nretry: {jitter: 0.001}\nbudget: {polls: 2}")

	assert.Equal(t, "a b c", keysOf(c.taken))
	assert.InDeltaSlice(t, []int{0, 120}, h.seconds(), 1)
	for i, want := range []int{0, 0, 2, 6, 14, 30, 60, 90, 120} {
		assert.InDelta(t, want, c.at[i].Seconds(), 1)
	}
	assert.Equal(t, c.offered[1], c.offered[8])
	assert.ErrorContains(t, *acked, "would lose them")
	assert.Equal(t, time.Unix(1700000003, 0).UTC(), receipt.Feed.Watermark)
}

func TestWatchOnceIsNeverSatisfiedWithEventsUndelivered(t *testing.T) {
	for want, fields := range map[string]string{"handed_off undeliverable": "", "budget_exhausted deadline": "budget: {time: 5m}", "cancelled requested": ""} {
		t.Run(want, func(t *testing.T) {
			const source = eachMinute + toSink + "once: true\n"
			h := newHarness(t, script(listing("a", "b", "c")))
			h.runLength = 2 * time.Minute
			refusing := h.consume(func(call int) bool { return call > 0 })
			if want == "cancelled requested" {
				h.at(3*time.Minute, func() { h.env.CancelWorkflow() })
			}
			receipt := h.run(spec.KindWatch, source+fields)
			assert.Equal(t, want, ended(receipt))
			assert.Len(t, h.requests, 1)

			h = newHarness(t, script(listing("a", "b", "c", "d")))
			taking := h.consume(func(int) bool { return false })
			assert.Equal(t, "satisfied complete", ended(h.run(spec.KindWatch, source+"checkpoint: "+receipt.Checkpoint)))
			require.Equal(t, "c d", keysOf(taking.taken))
			assert.Equal(t, refusing.offered[1][0], taking.taken[0])
		})
	}
}
