package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/engine"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Each of these acts on a quiet watch that is in a shift.
var shiftSteering = map[string]func(s shiftStage, id string, list *api){
	"cancel": func(s shiftStage, id string, list *api) {
		receipt := s.cancel(id)
		requireEnding(s.t, receipt, spec.Cancelled, spec.ReasonRequested)
		assertExact(s.t, receipt.Spent, list)
		assert.Equal(s.t, list.requests()-1, receipt.Feed.EmptyPolls)
	},
	"pause": func(s shiftStage, id string, list *api) {
		status, err := s.Pause(s.ctx, id)
		require.NoError(s.t, err)
		assert.True(s.t, status.Paused)
		assert.False(s.t, s.inShift(id))
		assertExact(s.t, s.cancel(id).Spent, list)
		assertExact(s.t, status.Spent, list)
	},
	"update": func(s shiftStage, id string, list *api) {
		status, err := s.Patch(s.ctx, id, json.RawMessage(`{"budget": {"polls": 1}}`))
		require.NoError(s.t, err)
		requireEnding(s.t, s.result(id), spec.BudgetExhausted, spec.ReasonPolls)
		assertExact(s.t, status.Spent, list)
	},
	"push": func(s shiftStage, id string, list *api) {
		pushed, err := s.Push(s.ctx, id, json.RawMessage(`{"id": "a"}`), json.RawMessage(`{"id": "b"}`))
		require.NoError(s.t, err)
		assert.Equal(s.t, spec.Pushed{Events: 1, Duplicates: 1}, pushed)
		events, err := s.Inbox(s.ctx, id)
		require.NoError(s.t, err)
		require.Equal(s.t, []string{"a", "b"}, keysOf(events))
		require.NoError(s.t, s.Ack(s.ctx, id, events[1].ID))
		assert.True(s.t, s.inShift(id), "a push leaves the shift running")

		totals := s.cancel(id).Feed
		assert.Equal(s.t, 2, totals.Delivered)
		assert.Equal(s.t, list.requests(), totals.Duplicates, "one from each poll but the first, and one that was pushed")
	},
	"status": func(s shiftStage, id string, list *api) {
		seen := list.requests()
		s.until(id, func(status spec.Status) bool { return status.Spent.Polls >= seen })
		s.morePolls(list, 2)
		seen = list.requests() - 1 // the last may be in flight
		status, err := s.Status(s.ctx, id)
		require.NoError(s.t, err)
		assert.True(s.t, s.inShift(id), "a look leaves the shift running")
		assert.GreaterOrEqual(s.t, status.Spent.Polls, seen)
		assert.LessOrEqual(s.t, status.Spent.Polls, list.requests())
		assert.Equal(s.t, status.Spent.Polls-1, status.Feed.EmptyPolls)
	},
}

// stockServer starts a server without worker commands.
func stockServer(t *testing.T) client.Client {
	server, err := engine.StartWithoutWorkerCommands(t.Context(), engine.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return dial(t, client.Options{HostPort: server.Address()})
}

func TestSteeringDuringAShift(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for server, temporal := range map[string]client.Client{"with": shared.temporal, "without": stockServer(t)} {
		add := func(name string, begin func(shiftStage) (string, *api), steer func(shiftStage, string, *api)) {
			tests[fmt.Sprintf("%s %s worker commands", name, server)] = func(t *testing.T) {
				s := newShiftStage(t, temporal)
				s.serve(pollkeeper.Config{}, worker.Options{})
				id, list := begin(s)
				began := time.Now()
				steer(s, id, list)
				t.Logf("took %s", time.Since(began).Round(10*time.Millisecond))
				if temporal == shared.temporal {
					s.replayRuns(id)
				}
			}
		}
		for name, steer := range shiftSteering {
			add(name, shiftStage.fastWatch, steer)
		}
		// These shifts sleep for longer than any test, and send no heartbeat whose answer could carry a cancel.
		asleep := func(s shiftStage) (string, *api) { return s.slowWatch(15 * time.Minute) }
		add("cancel in a long gap", asleep, shiftSteering["cancel"])
		add("pause in a long gap", asleep, shiftSteering["pause"])
		add("poll-now in a long gap", asleep, func(s shiftStage, id string, list *api) { assertExact(s.t, s.pollNow(id, 3).Spent, list) })
	}
	together(t, tests)
}

// fastWatch starts a watch of an unchanging list, and returns once a shift has polled it.
func (s shiftStage) fastWatch() (id string, list *api) {
	list = newAPI(s.t, listing("a"))
	watch := listWatch(list.url)
	watch.Poll.Every, watch.Advice.EmptyPolls = spec.Duration(200*time.Millisecond), 10_000
	id = s.start(watch)
	s.awaitShift(id, list)
	return id, list
}

// pollNow returns the status after the nth poll, which must come before the one that was due.
func (s shiftStage) pollNow(id string, n int) spec.Status {
	before, err := s.Status(s.ctx, id)
	require.NoError(s.t, err)
	_, err = s.PollNow(s.ctx, id)
	require.NoError(s.t, err)
	after := s.until(id, func(status spec.Status) bool { return status.Spent.Polls >= n })
	assert.True(s.t, after.Last.At.Before(before.NextPollAt), "it did not wait for the interval")
	return after
}
