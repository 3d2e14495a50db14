package workflows_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// noise returns text that compresses to about size bytes.
func noise(seed uint64, size int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	random, text := rand.New(rand.NewPCG(seed, 0)), make([]byte, size*4/3)
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return string(text)
}

// fullFeed fills the ledger with items that select drops, then all but fills the inbox, and then gives the largest page.
func fullFeed(r request) reply {
	body := fmt.Sprintf(`[{"id": "big%d", "pad": %q}]`, r.index, noise(uint64(r.index), inbox.MaxBytes-2<<10))
	switch {
	case r.index < 30:
		items := make([]string, 1000)
		for i := range items {
			items[i] = fmt.Sprintf(`{"id": %d, "t": %d}`, r.index*1000+i, epoch.UnixMilli()-rand.New(rand.NewPCG(uint64(r.index), uint64(i))).Int64N(1e12))
		}
		body = "[" + strings.Join(items, ",") + "]"
	case r.index > 30:
		body = fmt.Sprintf(`[{"id": "big%d", "pad": %q}]`, r.index, noise(uint64(r.index), paging.MaxItemBytes-2<<10))
	}
	return reply{body: body}.with("Link", fmt.Sprintf(`</list?page=%d&token=%s>; rel="next"`, r.index+1, noise(uint64(r.index), 5<<10)))
}

func TestWatchAtEveryLimitKeepsEachPayloadUnder2MiB(t *testing.T) {
	const source = eachMinute + "updated: .t\nversion: .\nselect: select(.pad)\ndedup: {max_keys: 30000}\nbudget: {time: 1h}\n"
	padded := source + "classify: |\n  null # " + noise(0, (256<<10-500)*3/4) + "\n"
	var mu sync.Mutex
	sizes := map[string]int{}
	measure := func(name string, values ...any) {
		mu.Lock()
		defer mu.Unlock()
		payloads, err := converter.GetDefaultDataConverter().ToPayloads(values...)
		assert.NoError(t, err)
		sizes[name] = max(sizes[name], payloads.Size())
	}
	// run makes one run of a workflow, and returns the next run's input.
	run := func(h *harness, at time.Time, args ...any) (next []any) {
		h.prepare(at)
		h.env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, args converter.EncodedValues) {
			var input json.RawMessage
			assert.NoError(t, args.Get(&input))
			measure(info.ActivityType.Name+" input", input)
		})
		h.env.SetOnActivityCompletedListener(func(info *activity.Info, value converter.EncodedValue, err error) {
			var result json.RawMessage
			if assert.NoError(t, err) && assert.NoError(t, value.Get(&result)) {
				measure(info.ActivityType.Name+" result", result)
			}
		})
		h.env.ExecuteWorkflow(wire.WatchWorkflow, args...)
		if continued, ok := errors.AsType[*workflow.ContinueAsNewError](h.env.GetWorkflowError()); ok {
			for _, payload := range continued.Input.GetPayloads() {
				next = append(next, json.RawMessage(payload.GetData()))
			}
		}
		return next
	}

	h := newHarness(t, fullFeed)
	h.runLength = 30 * time.Minute
	first := h.input(spec.KindWatch, padded)
	require.Greater(t, len(first), 255<<10)
	next := run(h, epoch, first)
	require.NotEmpty(t, next, h.env.GetWorkflowError())
	measure("continue-as-new input", next...)

	h.runLength = 0
	run(h, h.env.Now(), next...)
	var receipt spec.Receipt
	require.NoError(t, h.env.GetWorkflowResult(&receipt))
	measure("receipt", receipt)
	assert.Len(t, h.requests, 32, "a full inbox holds polling in the new run too")
	assert.Contains(t, strings.Join(receipt.Warnings, "\n"), "dedup.max_keys (30000)")
	in, err := feed.InboxOf(receipt.Checkpoint)
	require.NoError(t, err)
	assert.Greater(t, in.Bytes(), inbox.MaxBytes+paging.MaxItemBytes-5<<10)

	h = newHarness(t, script(listing()))
	c := h.consume(func(int) bool { return false })
	var again spec.Watch
	require.NoError(t, json.Unmarshal(first, &again))
	again.Checkpoint, again.Once, again.Deliver.Sink = receipt.Checkpoint, true, "out"
	measure("new start", again)
	run(h, epoch, again)
	require.NoError(t, h.env.GetWorkflowError())
	assert.Equal(t, "big30 big31", keysOf(c.taken))

	assert.Len(t, sizes, 7)
	for name, size := range sizes {
		t.Log(name, size>>10, "KiB")
		assert.Less(t, size, 2<<20, name)
	}
}
