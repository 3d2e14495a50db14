package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/spec"
)

// idleWatch polls once, and then sleeps for longer than any test.
func idleWatch(id, url string) spec.Watch {
	watch := spec.Watch{Endpoint: idleWait(url).Endpoint, Items: ".items"}
	watch.ID, watch.Poll.Every = id, spec.Duration(24*time.Hour)
	return watch
}

// replayRuns replays each run of an ID, and returns their histories, the last first. If that is a Host, pass its workflow.
func (s *stage) replayRuns(id string, host ...any) (runs []*history.History) {
	s.t.Helper()
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{
		Plugins: []worker.Plugin{pollkeeper.Plugin(pollkeeper.Config{})}, DisableDeadlockDetection: true,
	})
	require.NoError(s.t, err)
	for _, function := range host {
		replayer.RegisterWorkflowWithOptions(function, workflow.RegisterOptions{Name: "Host"})
	}
	for runID := ""; runID != "" || runs == nil; {
		run := &history.History{}
		for all := shared.temporal.GetWorkflowHistory(s.ctx, id, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
			event, err := all.Next()
			require.NoError(s.t, err)
			run.Events = append(run.Events, event)
		}
		require.NoError(s.t, replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
			run, worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: id}}))
		runs, runID = append(runs, run), run.Events[0].GetWorkflowExecutionStartedEventAttributes().ContinuedExecutionRunId
	}
	return runs
}

// steerUntil changes a watch over and over, and checks that each change holds.
func (s *stage) steerUntil(id string, done func() bool) (rounds int) {
	for ; !done(); rounds++ {
		paused, steer := rounds%2 == 0, s.Resume
		if paused {
			steer = s.Pause
		}
		_, steerErr := steer(s.ctx, id)
		_, patchErr := s.Patch(s.ctx, id, fmt.Appendf(nil, `{"description": "round %d"}`, rounds))
		status, err := s.Status(s.ctx, id)
		require.NoError(s.t, cmp.Or(steerErr, patchErr, err))
		require.Equal(s.t, paused, status.Paused)
		require.Equal(s.t, fmt.Sprint("round ", rounds), status.Description)
	}
	return rounds
}

// POLLKEEPER_TEST_PUSHES=20000 runs this at full size.
func TestMessagesHoldAcrossContinueAsNew(t *testing.T) {
	const senders = 6
	pushes, err := strconv.Atoi(cmp.Or(os.Getenv("POLLKEEPER_TEST_PUSHES"), "2100"))
	require.NoError(t, err)
	s := newStage(t).withWorker(pollkeeper.Config{})
	ctx, cancel := context.WithTimeout(t.Context(), patience*time.Duration(1+pushes/2000))
	var clients sync.WaitGroup
	defer clients.Wait()
	defer cancel()
	s.ctx = ctx
	id, began := s.queue, time.Now()
	_, err = s.Start(ctx, idleWatch(id, newAPI(t, body(`{"items": []}`)).url), pollkeeper.StartOptions{Consumed: true})
	require.NoError(t, err)

	var events []spec.Event
	var finished atomic.Int64
	clients.Go(func() {
		assert.NoError(t, s.Consume(ctx, id, 100, func(_ context.Context, batch []spec.Event) error {
			events = append(events, batch...)
			return nil
		}))
	})
	for sender := range senders {
		clients.Go(func() {
			defer finished.Add(1)
			for key := sender; key < pushes; key += senders {
				if _, err := s.Push(ctx, id, fmt.Appendf(nil, `{"id": %d}`, key)); !assert.NoError(t, err) {
					return
				}
			}
		})
	}
	rounds := s.steerUntil(id, func() bool { return finished.Load() == senders })
	_, err = s.HandOff(ctx, id)
	require.NoError(t, err)
	receipt := s.result(id)
	clients.Wait()
	took := time.Since(began)

	requireEnding(t, receipt, spec.HandedOff, spec.ReasonRequested)
	require.Equal(t, pushes, len(events))
	var taken [senders]int
	for _, event := range events {
		key, err := strconv.Atoi(event.Key)
		require.NoError(t, err)
		require.Equal(t, taken[key%senders], key/senders, "each sender's items come once and in order")
		taken[key%senders]++
	}
	assert.Equal(t, pushes, receipt.Feed.Delivered)
	assert.Zero(t, receipt.Feed.Pending)

	runs := s.replayRuns(id)
	assert.GreaterOrEqual(t, len(runs), 3)
	var longest, largest int
	for _, run := range runs {
		longest, largest = max(longest, len(run.Events)), max(largest, run.Size())
	}
	assert.Less(t, longest, 10240, "where Temporal starts to warn")
	t.Logf("%d pushes and %d rounds of steering: %s, %d runs, at most %d events and %d KiB of history", pushes, rounds, took, len(runs), longest, largest>>10)
}

func TestAWokenAndSteeredWatchReplays(t *testing.T) {
	t.Parallel()
	pokes := make(chan spec.Poke, 10)
	s := newStage(t).withWorker(pollkeeper.Config{Sinks: map[string]activities.Sink{"bell": {Func: func(_ context.Context, d activities.Delivery) error {
		pokes <- *d.Poke
		return nil
	}}}})
	watch := idleWatch(s.queue, newAPI(t, listing("a"), listing("a", "b", "c")).url)
	later := time.Now().UTC().Add(6 * time.Hour)
	watch.Wake = spec.Wake{Target: spec.Target{Sink: "bell"}, Quiet: spec.Quiet{From: later.Format("15:04"), To: later.Add(time.Hour).Format("15:04")}}
	id := s.start(watch)
	wakeAndRead := func(key string) {
		assert.Equal(t, spec.Poke{Watch: id, Pending: 1, Attempt: 1}, receive(t, pokes))
		events, err := s.Inbox(s.ctx, id)
		require.NoError(t, err)
		require.Equal(t, []string{key}, keysOf(events))
		require.NoError(t, s.Ack(s.ctx, id, events[0].ID))
	}

	wakeAndRead("a")
	_, err := s.Pause(s.ctx, id)
	require.NoError(t, err)
	pushed, err := s.Push(s.ctx, id, json.RawMessage(`{"id": "a"}`), json.RawMessage(`{"id": "b"}`))
	require.NoError(t, err)
	assert.Equal(t, spec.Pushed{Events: 1, Duplicates: 1}, pushed)
	wakeAndRead("b")
	_, err = s.PollNow(s.ctx, id)
	require.NoError(t, err)
	wakeAndRead("c")
	_, err = s.Patch(s.ctx, id, json.RawMessage(`{"key": ".name"}`))
	require.ErrorIs(t, err, pollkeeper.ErrInvalid)
	_, err = s.HandOff(s.ctx, id)
	require.NoError(t, err)

	requireEnding(t, s.result(id), spec.HandedOff, spec.ReasonRequested)
	_, err = s.Push(s.ctx, id, json.RawMessage(`{"id": "d"}`))
	assert.ErrorIs(t, err, pollkeeper.ErrEnded)
	s.replayRuns(id)
}

func TestAWakeTargetThatChangesDuringAPokeIsPoked(t *testing.T) {
	t.Parallel()
	slow, pokes := newGate(), make(chan spec.Poke, 10)
	s := newStage(t).withWorker(pollkeeper.Config{Sinks: map[string]activities.Sink{"bell": {Func: func(_ context.Context, d activities.Delivery) error {
		pokes <- *d.Poke
		return nil
	}}}})
	watch := idleWatch(s.queue, newAPI(t, listing("a")).url)
	watch.Wake = spec.Wake{Target: spec.Target{Webhook: newAPI(t, slow.before(code(204))).url}, MaxRepokes: new(0)}
	id := s.start(watch)

	receive(t, slow.reached)
	_, err := s.Patch(s.ctx, id, json.RawMessage(`{"wake": {"webhook": null, "sink": "bell"}}`))
	require.NoError(t, err)
	slow.open()

	assert.Equal(t, spec.Poke{Watch: id, Pending: 1, Attempt: 1}, receive(t, pokes))
}
