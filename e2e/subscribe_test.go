package e2e

import (
	"database/sql"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// reading is the input of readKeys, and what it carries to its next run.
type reading struct {
	Watch  spec.Watch
	PerRun int // it continues as new after this many events
	Limit  int // it returns after this many, without a cancel
	Keys   []string
}

func readKeys(ctx workflow.Context, in reading) ([]string, error) {
	if err := workflow.SetQueryHandler(ctx, "shown", func() (string, error) { return strings.Join(in.Keys, ""), nil }); err != nil {
		return nil, err
	}
	events := pollkeeper.Subscribe(ctx, in.Watch)
	for event, ok := events.Next(ctx); ok; event, ok = events.Next(ctx) {
		if in.Keys = append(in.Keys, event.Key); len(in.Keys) == in.Limit {
			return in.Keys, nil
		} else if in.PerRun > 0 && len(in.Keys)%in.PerRun == 0 {
			return nil, workflow.NewContinueAsNewError(ctx, "Host", in)
		}
	}
	_, err := events.Get(ctx)
	return in.Keys, err
}

func TestASubscriberGetsEachEventOnceAcrossContinueAsNew(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, config pollkeeper.Config, db *sql.DB) {
		const pages, perPage = 6, 100
		s := newShiftStage(t, shared.temporal)
		feed := newAPI(t, bulkyFeed(pages, perPage))
		watch := onceWatch(feed.url)
		watch.ID, watch.Store = s.queue, db != nil
		host := s.serveHost(config, readKeys)(reading{Watch: watch, PerRun: 75}) // the last run reads none

		var keys []string
		require.NoError(t, host.Get(s.ctx, &keys))
		require.Len(t, keys, pages*perPage)
		for i, key := range keys {
			require.Equal(t, strconv.Itoa(i), key)
		}
		receipt := s.result(watch.ID)
		requireEnding(t, receipt, spec.Satisfied, spec.ReasonComplete)
		assert.Equal(t, pages*perPage, receipt.Feed.Delivered)
		assert.Equal(t, pages, feed.requests())
		s.replayRuns(watch.ID)
		s.replayRuns(host.GetID(), readKeys)
		if db == nil {
			assert.NotEmpty(t, s.history(watch.ID)[0].GetWorkflowExecutionStartedEventAttributes().ContinuedExecutionRunId, "the watch continued as new too")
		}
	}
	t.Run("history", func(t *testing.T) { t.Parallel(); test(t, pollkeeper.Config{}, nil) })
	withEachStore(t, test)
}

func TestALaterRunOfASubscriberHearsOfTheWatchAndCancelsIt(t *testing.T) {
	t.Parallel()
	s, _ := newBoundStage(t)
	list := newList(t, "a", "b", "c")
	watch := listWatch(list.url)
	watch.ID = s.queue
	host := s.serveHost(pollkeeper.Config{}, readKeys)(reading{Watch: watch, PerRun: 2})
	s.awaitShown(host, "abc")
	s.awaitShift(watch.ID, list.api)
	list.set("a", "b", "c", "d", "e")
	s.awaitShown(host, "abcde")

	require.NoError(t, s.temporal.CancelWorkflow(s.ctx, host.GetID(), ""))

	err := host.Get(s.ctx, nil)
	assert.True(t, temporal.IsCanceledError(err), err)
	receipt := s.result(watch.ID)
	requireEnding(t, receipt, spec.Cancelled, spec.ReasonRequested)
	assert.Equal(t, 5, receipt.Feed.Delivered)
	s.assertEncoded(host.GetID())
}

func TestALaterRunOfASubscriberFailsWhenItsWatchIsTerminated(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	watch := listWatch(newList(t, "a", "b", "c").url)
	watch.ID = s.queue
	host := s.serveHost(pollkeeper.Config{}, readKeys)(reading{Watch: watch, PerRun: 2})
	s.awaitShown(host, "abc")

	require.NoError(t, s.temporal.TerminateWorkflow(s.ctx, watch.ID, "", "test"))

	assert.ErrorContains(t, host.Get(s.ctx, nil), "ended with no receipt")
}

func TestAWatchEndsWithItsSubscriberAndTheNextStartsItsOwn(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	watch := listWatch(newList(t, "a", "b", "c").url)
	watch.ID = s.queue
	start := s.serveHost(pollkeeper.Config{}, readKeys)

	for range 2 {
		var keys []string
		require.NoError(t, start(reading{Watch: watch, Limit: 2}).Get(s.ctx, &keys))
		assert.Equal(t, []string{"a", "b"}, keys)
	}

	receipt := s.result(watch.ID)
	requireEnding(t, receipt, spec.Cancelled, spec.ReasonRequested)
	assert.Contains(t, receipt.Message, "its subscriber has ended")
}

func TestAWatchDoesNotInheritItsSubscribersRunTimeout(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	watch := onceWatch(newList(t, "a").url)
	watch.ID = s.queue
	s.serveHost(pollkeeper.Config{}, readKeys)
	host, err := s.temporal.ExecuteWorkflow(s.ctx, client.StartWorkflowOptions{TaskQueue: s.queue, WorkflowRunTimeout: time.Hour}, "Host", reading{Watch: watch})
	require.NoError(t, err)
	require.NoError(t, host.Get(s.ctx, nil))

	assert.Zero(t, s.history(watch.ID)[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowRunTimeout().AsDuration())
}

func TestASubscriberCannotTakeAnotherWatch(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	start := s.serveHost(pollkeeper.Config{}, readKeys)
	watch := listWatch(newList(t, "a").url)
	watch.ID = s.queue
	s.until(s.start(watch), pending(1))

	require.ErrorContains(t, start(reading{Watch: watch}).Get(s.ctx, nil), "belongs to another workflow")

	assert.Equal(t, []string{"a"}, keysOf(s.inbox(watch.ID)))
	_, err := s.Receipt(s.ctx, watch.ID)
	require.ErrorIs(t, err, pollkeeper.ErrRunning)
	s.cancel(watch.ID)
}

func TestADeferredCancelDoesNotRepeatEventsInTheNextRun(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"context", "subscription"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			s := newShiftStage(t, shared.temporal)
			watch := listWatch(newList(t, "a", "b", "c").url)
			watch.ID = s.queue
			host := s.serveHost(pollkeeper.Config{}, func(ctx workflow.Context, keys string) (string, error) {
				wanted, cancel := workflow.WithCancel(ctx)
				events := pollkeeper.Subscribe(wanted, watch)
				if how == "subscription" {
					cancel = events.Cancel
				}
				defer cancel()
				event, ok := events.Next(ctx)
				if keys += event.Key; !ok || len(keys) == 3 {
					return keys, nil
				}
				return "", workflow.NewContinueAsNewError(ctx, "Host", keys)
			})("")

			var keys string
			require.NoError(t, host.Get(s.ctx, &keys))
			assert.Equal(t, "abc", keys)
		})
	}
}

func TestASubscriberCanCancelAndSubscribeAgainAtOnce(t *testing.T) {
	t.Parallel()
	withEachStore(t, func(t *testing.T, config pollkeeper.Config, _ *sql.DB) {
		s := newShiftStage(t, shared.temporal)
		watch := listWatch(newList(t, "a", "b", "c").url)
		watch.ID, watch.Store = s.queue, true
		readOneAtATime := func(ctx workflow.Context) (keys string, _ error) {
			for range 3 {
				events := pollkeeper.Subscribe(ctx, watch)
				event, ok := events.Next(ctx)
				if !ok {
					_, err := events.Get(ctx)
					return keys, err
				}
				keys += event.Key
				events.Cancel()
			}
			return keys, nil
		}
		host := s.serveHost(config, readOneAtATime)()

		var keys string
		require.NoError(t, host.Get(s.ctx, &keys))
		assert.Equal(t, "abc", keys)
		s.replayRuns(host.GetID(), readOneAtATime)
	})
}

func TestTheRunAfterACancelStartsAWatchOfItsOwn(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	urls := []string{newList(t, "a", "b").url, newList(t, "c", "d").url}
	host := s.serveHost(pollkeeper.Config{}, func(ctx workflow.Context, keys string) (string, error) {
		watch := listWatch(urls[min(len(keys), 1)])
		watch.ID = s.queue
		events := pollkeeper.Subscribe(ctx, watch)
		event, ok := events.Next(ctx)
		events.Cancel()
		switch keys += event.Key; {
		case !ok || len(keys) == 3:
			return keys, nil
		case len(keys) == 2: // the next run has the same spec, so this cancel must arrive
			_, _ = events.Get(ctx)
		}
		return "", workflow.NewContinueAsNewError(ctx, "Host", keys)
	})("")

	var keys string
	require.NoError(t, host.Get(s.ctx, &keys))
	assert.Equal(t, "acc", keys)
}
