package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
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
	temporal, err := client.Dial(client.Options{HostPort: server.Address(), Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(t, err)
	t.Cleanup(temporal.Close)
	return temporal
}

func TestSteeringDuringAShift(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for server, temporal := range map[string]client.Client{"with": shared.temporal, "without": stockServer(t)} {
		begin := func(t *testing.T, every time.Duration) (s shiftStage, id string, list *api) {
			s, list = newShiftStage(t, temporal), newAPI(t, listing("a"))
			s.serve(pollkeeper.Config{}, worker.Options{})
			watch := listWatch(list.url)
			watch.Poll.Every, watch.Advice.EmptyPolls = spec.Duration(every), 10_000
			return s, s.start(watch), list
		}
		add := func(name string, test func(*testing.T) (s shiftStage, id string, steer func())) {
			tests[fmt.Sprintf("%s %s worker commands", name, server)] = func(t *testing.T) {
				s, id, steer := test(t)
				// Just after a heartbeat is the worst time for a cancel that must ride on the next.
				s.eventually("a heartbeat", func() bool { return s.runningShift(id).GetHeartbeatDetails() != nil })
				began := time.Now()
				steer()
				t.Logf("took %s", time.Since(began).Round(10*time.Millisecond))
				if temporal == shared.temporal {
					s.replayRuns(id)
				}
			}
		}
		for name, steer := range shiftSteering {
			add(name, func(t *testing.T) (shiftStage, string, func()) {
				s, id, list := begin(t, 200*time.Millisecond)
				s.awaitShift(id, list)
				return s, id, func() { steer(s, id, list) }
			})
		}
		add("poll-now", func(t *testing.T) (shiftStage, string, func()) {
			s, id, list := begin(t, 29*time.Second)
			s.until(id, observed)
			s.pollNow(id, 2) // the first quiet poll
			s.eventually("a shift", func() bool { return s.inShift(id) })
			return s, id, func() { assertExact(t, s.pollNow(id, 3).Spent, list) }
		})
	}
	together(t, tests)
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
