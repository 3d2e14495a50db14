package workflows_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/store"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// picky is a watch of the keys a to t. Its sink "out" rejects any batch that has one of the bad keys, and its sink "dead" is a file.
type picky struct {
	*harness
	head, dead string
	bad        string
	down       func() bool
	offered    []string
	taken      string
}

func withEachStorage(t *testing.T, test func(*testing.T, *picky)) {
	for _, stored := range []bool{false, true} {
		t.Run(fmt.Sprint("store ", stored), func(t *testing.T) {
			var keys []any
			for key := 'a'; key <= 't'; key++ {
				keys = append(keys, string(key))
			}
			h, _ := storedHarness(t, script(listing(keys...)), accepts)
			p := &picky{harness: h, head: fmt.Sprintf("%sstore: %t\nonce: true\n", feedHead, stored), dead: filepath.Join(t.TempDir(), "dead")}
			h.config.Sinks = map[string]activities.Sink{"out": {Func: p.take}, "dead": {File: p.dead}}
			test(t, p)
		})
	}
}

func (p *picky) take(_ context.Context, d activities.Delivery) error {
	keys := strings.ReplaceAll(keysOf(d.Events), " ", "")
	if p.down != nil && p.down() {
		return errors.New("down")
	}
	if p.offered = append(p.offered, keys); strings.ContainsAny(keys, p.bad) {
		return fmt.Errorf("%w: no such customer", activities.ErrRejected)
	}
	p.taken += keys
	return nil
}

func (p *picky) setAside() (events []spec.Event) {
	data, _ := os.ReadFile(p.dead)
	for line := range strings.Lines(string(data)) {
		var event spec.Event
		require.NoError(p.t, json.Unmarshal([]byte(line), &event))
		events = append(events, event)
	}
	return events
}

// skip appends the answer to answers once the workflow has given it.
func (h *harness) skip(id string, answers *[]string) {
	h.env.UpdateWorkflow(wire.SkipUpdate, fmt.Sprint("skip at ", h.env.Now(), id), &testsuite.TestUpdateCallback{
		OnAccept: func() {}, OnReject: func(error) { *answers = append(*answers, "error") },
		OnComplete: func(dropped any, err error) {
			if err != nil {
				dropped = "error"
			}
			*answers = append(*answers, fmt.Sprint(dropped))
		},
	}, id)
}

func TestRejectedEventIsSetAside(t *testing.T) {
	withEachStorage(t, func(t *testing.T, p *picky) {
		p.bad = "c"
		receipt := p.run(spec.KindWatch, p.head+"deliver: {sink: out, batch: 8, rejected: {sink: dead}}")
		assert.Equal(t, []string{"abcdefgh", "abcd", "ab", "cd", "c", "c", "c", "defghijk", "lmnopqrs", "t"}, p.offered)
		require.Equal(t, "c", keysOf(p.setAside()))
		assert.Contains(t, p.setAside()[0].Rejected, "no such customer")
		assert.Equal(t, spec.Satisfied, receipt.Outcome)
		assert.Contains(t, receipt.Message, "19 delivered, 0 pending, 1 rejected")
		assert.Contains(t, receipt.Warnings, `the target rejected some events, which are in the sink "dead"`)
	})
}

// During a roll, a current worker may run the activity whose result a worker of release 1 acts on.
func TestAReplayOfRelease1BacksOffFromARejectedBatch(t *testing.T) {
	p := &picky{harness: newHarness(t, script(listing("a", "b"))), bad: "b"}
	p.config.Sinks = map[string]activities.Sink{"out": {Func: p.take}}
	p.prepared = func() {
		p.env.OnGetVersion(mock.Anything, workflow.DefaultVersion, 2).Return(workflow.DefaultVersion)
	}
	p.run(spec.KindWatch, feedHead+"once: true\ndeliver: {sink: out, give_up_after: 1m}")
	require.Greater(t, len(p.offered), 1)
	assert.Equal(t, []string{"ab", "ab"}, p.offered[:2])
}

func TestRejectionsOutlastAnOutageAndANewRun(t *testing.T) {
	withEachStorage(t, func(t *testing.T, p *picky) {
		p.bad, p.runLength = "a", time.Minute
		p.down = func() bool { return len(p.offered) == 2 && p.env.Now().Sub(epoch) < 10*time.Minute }
		p.run(spec.KindWatch, p.head+"deliver: {sink: out, batch: 1, rejected: {after: 4, sink: dead}}")
		assert.Greater(t, p.runs, 1)
		assert.Equal(t, []string{"a", "a", "a", "a", "b"}, p.offered[:5])
		assert.Equal(t, "a", keysOf(p.setAside()))
	})
}

func TestTenRejectedInARowAreAnOutage(t *testing.T) {
	withEachStorage(t, func(t *testing.T, p *picky) {
		p.bad = "acdefghijklmnopqrst"
		receipt := p.run(spec.KindWatch, p.head+"deliver: {sink: out, give_up_after: 5m, rejected: {after: 1, sink: dead}}")
		assert.Equal(t, "a c d e f g h i j k", keysOf(p.setAside()))
		assert.Equal(t, spec.ReasonUndeliverable, receipt.Reason)
		assert.Contains(t, receipt.Message, "10 events in a row")
		assert.Contains(t, receipt.Message, "1 delivered, 9 pending, 10 rejected")
	})
}

func TestEventStaysIfItCannotBeSetAside(t *testing.T) {
	withEachStorage(t, func(t *testing.T, p *picky) {
		p.bad = "c"
		receipt := p.run(spec.KindWatch, p.head+"deliver: {sink: out, give_up_after: 5m, rejected: {sink: gone}}")
		assert.Equal(t, "ab", p.taken)
		assert.Contains(t, receipt.Message, `cannot be set aside: the worker's config has no sink "gone"`)
		assert.Equal(t, 18, receipt.Feed.Pending)
	})
}

func TestSkipDropsAnyPendingEvent(t *testing.T) {
	withEachStorage(t, func(t *testing.T, p *picky) {
		p.bad, p.runLength = "c", 10*time.Minute
		var answers []string
		var prefix string
		p.at(time.Minute, func() {
			refused := p.status().Refused
			require.NotNil(t, refused)
			assert.Equal(t, "c", refused.Key)
			prefix = strings.TrimSuffix(refused.Event, "3")
		})
		for i, number := range []string{"7", "4", "20", "7", "1", "21"} {
			p.at(time.Duration(2+i)*time.Minute, func() { p.skip(prefix+number, &answers) })
		}
		p.at(8*time.Minute, func() { p.skip("order-1", &answers) })
		p.at(65*time.Minute, func() {
			assert.Equal(t, "c e f h i j k l m n o p q r s", keysOf(p.inbox()))
			assert.Equal(t, 15, p.status().Feed.Pending)
			p.skip(prefix+"3", &answers)
		})
		receipt := p.run(spec.KindWatch, p.head+"deliver: {sink: out}")
		assert.Equal(t, []string{"true", "true", "true", "false", "false", "error", "error", "true"}, answers)
		assert.Equal(t, "abefhijklmnopqrs", p.taken)
		assert.Contains(t, p.offered[len(p.offered)-1], "hijklmnopqrs", "whole batches go on")
		assert.Contains(t, receipt.Message, "16 delivered, 0 pending, 4 skipped")
		assert.Equal(t, epoch.Add(65*time.Minute), receipt.EndedAt.Truncate(time.Second).UTC())
	})
}

func TestRejectionsInARowOutlastTheWatch(t *testing.T) {
	withEachStorage(t, func(t *testing.T, p *picky) {
		p.bad = "abcdefghijklmnopqrst"
		source := p.head + "deliver: {sink: out, give_up_after: 5m, rejected: {after: 1, sink: dead}}"
		first := p.run(spec.KindWatch, source)
		require.Len(t, p.setAside(), 9)
		assert.Equal(t, "a", p.offered[0], "a sink gets one event at a time")

		next, _ := storedHarness(t, script(listing("a")), accepts)
		next.config = p.config
		second := next.run(spec.KindWatch, fmt.Sprintf("%s\ncheckpoint: %q", source, first.Checkpoint))
		assert.Len(t, p.setAside(), 9)
		assert.Contains(t, second.Message, "pollkeeper skip")
	})
}

func TestABudgetsReceiptSaysWhyDeliveryIsRefused(t *testing.T) {
	withEachStorage(t, func(t *testing.T, p *picky) {
		p.bad = "a"
		receipt := p.run(spec.KindWatch, p.head+"budget: {time: 5m}\ndeliver: {sink: out}")
		assert.Regexp(t, "delivery is refused: .*no such customer", receipt.Message)
	})
}

func TestHalvingObeysRetryAfter(t *testing.T) {
	withEachStorage(t, func(t *testing.T, p *picky) {
		posts := p.webhook(func(string) reply {
			return reply{status: http.StatusTooEarly, headers: map[string]string{"Retry-After": "600"}}
		})
		p.run(spec.KindWatch, p.head+"budget: {time: 5m}\ndeliver: {webhook: 'https://hook.example.com'}")
		assert.Equal(t, 1, *posts)
	})
}

func TestASkipIsNoticedBetweenStoredPosts(t *testing.T) {
	h, _ := storedHarness(t, script(listing("a", "b", "c")), accepts)
	posts := h.webhook(func(id string) reply {
		if prefix, first := strings.CutSuffix(id, "-1"); first {
			name := store.Name{Namespace: "default-test-namespace", ID: "default-test-workflow-id"}
			_, err := h.store.Watch(name, feed.Handle{}).Skip(t.Context(), prefix+"-2")
			assert.NoError(t, err)
		}
		return reply{}
	})
	receipt := h.run(spec.KindWatch, feedHead+"store: true\nonce: true\ndeliver: {webhook: 'https://hook.example.com', body: .id}")
	assert.Equal(t, 2, *posts)
	assert.Contains(t, receipt.Message, "2 delivered, 0 pending, 1 skipped")
}

// webhook answers the POSTs that the fake API gets, and counts them.
func (h *harness) webhook(answer func(body string) reply) *int {
	api, posts := h.api, new(0)
	h.api = func(r request) reply {
		if r.Method != http.MethodPost {
			return api(r)
		}
		*posts++
		body, _ := io.ReadAll(r.Body)
		return answer(string(body))
	}
	return posts
}
