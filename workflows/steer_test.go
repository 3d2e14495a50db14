package workflows_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// answer is filled in once the workflow has answered an update.
type answer struct {
	value any
	err   error
}

// sendAt sends an update, with JSON as its input if there is any.
func (h *harness) sendAt(at time.Duration, name, input string) *answer {
	got := &answer{err: errors.New("no answer")}
	var args []any
	if input != "" {
		args = append(args, json.RawMessage(input))
	}
	h.at(at, func() {
		h.env.UpdateWorkflow(name, fmt.Sprint(name, at), &testsuite.TestUpdateCallback{
			OnAccept:   func() {},
			OnReject:   func(err error) { got.err = err },
			OnComplete: func(value any, err error) { *got = answer{value, err} },
		}, args...)
	})
	return got
}

func TestSteering(t *testing.T) {
	type move struct {
		second      time.Duration
		name, input string
	}
	const deadline = "budget_exhausted deadline"
	pause := move{70, wire.PauseUpdate, ""}
	for _, tc := range []struct {
		name       string
		retryAfter string // on the first reply
		moves      []move
		requests   []int
		ending     string
		lasts      time.Duration
	}{
		{"the deadline runs on in a pause", "", []move{pause}, []int{0, 60}, deadline, 300},
		{"resume", "", []move{pause, {200, wire.ResumeUpdate, ""}, {270, wire.PauseUpdate, ""}}, []int{0, 60, 200, 260}, deadline, 300},
		{"a short pause keeps the interval", "", []move{pause, {80, wire.ResumeUpdate, ""}, {130, wire.PauseUpdate, ""}}, []int{0, 60, 120}, deadline, 300},
		{"poll-now", "", []move{{20, wire.PollNowUpdate, ""}, {90, wire.PauseUpdate, ""}}, []int{0, 20, 80}, deadline, 300},
		{"poll-now in a pause polls once", "", []move{pause, {100, wire.PollNowUpdate, ""}}, []int{0, 60, 100}, deadline, 300},
		{"poll-now obeys pacing", "40", []move{{10, wire.PollNowUpdate, ""}, pause}, []int{0, 40}, deadline, 300},
		{"a patch keeps the spend", "", []move{{70, wire.SpecUpdate, `{"poll": {"every": "20s"}, "budget": {"polls": 4}}`}}, []int{0, 60, 80, 100}, "budget_exhausted polls", 100},
		{"a patch moves the deadline", "", []move{pause, {80, wire.SpecUpdate, `{"budget": {"time": "10m"}}`}}, []int{0, 60}, deadline, 600},
		{"hand-off", "", []move{{70, wire.HandOffUpdate, ""}}, []int{0, 60}, "handed_off requested", 70},
		{"hand-off in a pause", "", []move{pause, {200, wire.HandOffUpdate, ""}}, []int{0, 60}, "handed_off requested", 200},
	} {
		for kind, rules := range map[spec.Kind]string{spec.KindWatch: "items: .\n", spec.KindWait: "state: length\nsuccess: [done]\n"} {
			t.Run(fmt.Sprintf("%s: %s", kind, tc.name), func(t *testing.T) {
				h := newHarness(t, script(listing(1).with("Retry-After", tc.retryAfter), listing(1)))
				h.runLength = 75 * time.Second
				var answers []*answer
				for _, m := range tc.moves {
					answers = append(answers, h.sendAt(m.second*time.Second, m.name, m.input))
				}
				receipt := h.run(kind, "url: https://api.test/list\npoll: {every: 1m, jitter: 0}\nbudget: {time: 5m}\n"+rules)

				for _, got := range answers {
					assert.NoError(t, got.err)
				}
				requests := h.seconds()
				assert.Equal(t, tc.requests, requests)
				assert.Equal(t, len(requests), receipt.Spent.Requests)
				assert.Equal(t, tc.ending, ended(receipt))
				assert.Equal(t, tc.lasts*time.Second, receipt.Spent.Time.Std().Round(time.Second))
			})
		}
	}
}

func TestAWholeSpecKeepsSpendAndCheckpoint(t *testing.T) {
	h := newHarness(t, script(listing(1, 2), listing(1, 2, 3)))
	h.runLength = 45 * time.Second
	next := h.input(spec.KindWatch, eachMinute+"budget: {requests: 2}\nselect: '{n: .id}'")
	got := h.sendAt(30*time.Second, wire.SpecUpdate, string(next))
	receipt := h.run(spec.KindWatch, eachMinute+forAnHour+"description: before")

	require.NoError(t, got.err)
	assert.Equal(t, "budget_exhausted requests", ended(receipt))
	assert.Len(t, h.requests, 2)
	assert.NotEqual(t, "before", receipt.Description)
	left := leftIn(t, receipt)
	require.Equal(t, "1 2 3", keysOf(left))
	assert.JSONEq(t, `{"n": "3"}`, string(left[2].Item))
}

func TestARefusedChangeChangesNothing(t *testing.T) {
	h := newHarness(t, growing(0))
	answers, at := map[string]*answer{}, time.Second
	for want, input := range map[string]string{
		"url: .*--fresh":     `{"url": "https://api.test/other", "items": "."}`,
		"items: .*--fresh":   `{"items": ".data"}`,
		"key: .*--fresh":     `{"key": ".name", "poll": {"every": "1s"}}`,
		"version: .*--fresh": `{"version": "."}`,
		"id: ":               `{"id": "another"}`,
		"poll.every":         `{"poll": {"every": "1ms"}}`,
		"pol.*poll":          `{"pol": {}}`,
		"JSON object":        `[]`,
	} {
		answers[want], at = h.sendAt(at, wire.SpecUpdate, input), at+time.Second
	}
	h.run(spec.KindWatch, eachMinute+"budget: {polls: 3}")

	for want, got := range answers {
		require.Error(t, got.err, want)
		assert.Regexp(t, want, got.err.Error())
	}
	assert.Equal(t, []int{0, 60, 120}, h.seconds())
}

func TestPushesShareTheLedgerWhilePaused(t *testing.T) {
	h := newHarness(t, script(listing(1), listing(1, 2, 3, 4)))
	h.runLength = 100 * time.Second
	sink := h.consume(func(int) bool { return false })
	h.sendAt(10*time.Second, wire.PauseUpdate, "")
	list := h.sendAt(20*time.Second, wire.PushUpdate, `[{"id": "1"}, {"id": "2"}, {"id": "2"}]`)
	single := h.sendAt(150*time.Second, wire.PushUpdate, `{"id": "3"}`)
	var paused string
	h.at(170*time.Second, func() { paused = keysOf(sink.taken) })
	h.sendAt(180*time.Second, wire.ResumeUpdate, "")
	h.run(spec.KindWatch, eachMinute+toSink+"budget: {polls: 2}")

	assert.Equal(t, answer{value: spec.Pushed{Events: 1, Duplicates: 2}}, *list)
	assert.Equal(t, answer{value: spec.Pushed{Events: 1}}, *single)
	assert.Equal(t, "1 2 3", paused)
	assert.Equal(t, "1 2 3 4", keysOf(sink.taken))
	assert.Equal(t, []int{0, 180}, h.seconds())
}
