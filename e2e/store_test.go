package e2e

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/store/database/dbtest"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func newSQLite(t *testing.T) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "store.db")+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// withEachStore runs a test with a host's own pool for each database.
func withEachStore(t *testing.T, test func(*testing.T, pollkeeper.Config, *sql.DB)) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		db := newSQLite(t)
		test(t, pollkeeper.Config{Store: activities.Store{SQLiteDB: db}}, db)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		db, err := sql.Open("pgx", dbtest.PostgresURL(t))
		require.NoError(t, err)
		t.Cleanup(func() { _ = db.Close() })
		test(t, pollkeeper.Config{Store: activities.Store{PostgresDB: db}}, db)
	})
}

func withSQLite(t *testing.T) pollkeeper.Config {
	return pollkeeper.Config{Store: activities.Store{SQLite: filepath.Join(t.TempDir(), "store.db")}}
}

// mutableList is an API whose keys a test sets.
type mutableList struct {
	*api
	keys atomic.Pointer[[]string]
}

func newList(t *testing.T, keys ...string) *mutableList {
	l := new(mutableList)
	l.set(keys...)
	l.api = newAPI(t, func(w http.ResponseWriter, r *http.Request) { listing(*l.keys.Load()...)(w, r) })
	return l
}

func (l *mutableList) set(keys ...string) { l.keys.Store(&keys) }

func mirror(url string) spec.Watch {
	watch := listWatch(url)
	watch.Store, watch.Changes = true, []spec.Change{spec.ChangeNew, spec.ChangeDeleted}
	return watch
}

func pending(count int) func(spec.Status) bool {
	return func(status spec.Status) bool { return status.Feed.Pending == count }
}

func changesOf(events []spec.Event) string {
	var words []string
	for _, event := range events {
		words = append(words, string(event.Change)+" "+event.Key)
	}
	return strings.Join(words, ", ")
}

func (s *stage) inbox(id string) []spec.Event {
	s.t.Helper()
	events, err := s.Inbox(s.ctx, id)
	require.NoError(s.t, err)
	return events
}

func TestAStoredWatchSendsDeletionsFromShiftsAndKeepsItemsOutOfHistory(t *testing.T) {
	t.Parallel()
	withEachStore(t, func(t *testing.T, config pollkeeper.Config, _ *sql.DB) {
		s, list := newStage(t).withWorker(config), newList(t, "first-key", "second-key")
		id := s.start(mirror(list.url))
		s.until(id, func(status spec.Status) bool { return status.Spent.Polls > 10 })
		list.set("first-key", "third-key")
		s.until(id, pending(4))
		pushed, err := s.Push(s.ctx, id, json.RawMessage(`{"id": "first-key"}`), json.RawMessage(`{"id": "pushed"}`))
		require.NoError(t, err)
		assert.Equal(t, spec.Pushed{Events: 1, Duplicates: 1}, pushed)
		s.until(id, pending(6))

		receipt := s.cancel(id)
		assert.Equal(t, list.requests(), receipt.Spent.Requests)
		assert.Equal(t, "new first-key, new second-key, new third-key, deleted second-key, new pushed, deleted pushed", changesOf(s.inbox(id)))
		var history strings.Builder
		for _, event := range s.history(id) {
			history.WriteString(event.String())
		}
		assert.Contains(t, history.String(), wire.ShiftActivity)
		assert.NotContains(t, history.String(), `\"records\"`)
		s.replayRuns(id)
	})
}

func TestAStoreThatIsDownOrFullHoldsTheWatch(t *testing.T) {
	t.Parallel()
	withEachStore(t, func(t *testing.T, config pollkeeper.Config, db *sql.DB) {
		s, list := newStage(t).withWorker(config), newList(t, "a")
		rename := func(from, to string) {
			_, err := db.ExecContext(s.ctx, "ALTER TABLE "+from+" RENAME TO "+to)
			require.NoError(t, err)
		}
		failedOften := func(status spec.Status) bool {
			return status.Unhealthy != "" && status.Failures[len(status.Failures)-1].Attempt >= 3
		}
		watch := mirror(list.url)
		watch.Changes = nil
		id := s.start(watch)
		s.until(id, pending(1))

		rename("pollkeeper_watches", "away") // nothing can be read
		status := s.until(id, failedOften)
		assert.Contains(t, status.Unhealthy, "the store has failed")
		assert.Contains(t, status.Held, "the store cannot be used")
		requests := list.requests()
		list.set("a", "b")
		failures := status.Failures[len(status.Failures)-1].Attempt
		s.until(id, func(status spec.Status) bool { return status.Failures[len(status.Failures)-1].Attempt > failures+2 })
		assert.Equal(t, requests, list.requests())
		rename("away", "pollkeeper_watches")
		s.until(id, func(status spec.Status) bool { return status.Unhealthy == "" && status.Feed.Pending == 2 })

		rename("pollkeeper_events", "away") // the watch can be opened, but no event stored
		list.set("a", "b", "c")
		s.until(id, failedOften)
		rename("away", "pollkeeper_events")
		s.until(id, func(status spec.Status) bool { return status.Unhealthy == "" && status.Feed.Pending == 3 })
		assert.Equal(t, "new a, new b, new c", changesOf(s.inbox(id)))
		assert.Equal(t, s.cancel(id).Spent.Requests, list.requests())
		s.replayRuns(id)
	})
}

func TestAWorkerWithNoStoreOrAnotherMakesNoRequest(t *testing.T) {
	t.Parallel()
	s, list, right := newStage(t), newList(t, "a"), withSQLite(t)
	watch := mirror(list.url)
	watch.ID, watch.Once = s.queue, true
	during := func(config pollkeeper.Config, do func()) {
		w := worker.New(shared.temporal, s.queue, worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(config)}})
		require.NoError(t, w.Start())
		defer w.Stop()
		do()
	}
	during(right, func() { s.consume(watch, pollkeeper.StartOptions{}) })
	list.set("a", "b")
	s.start(watch)
	for want, config := range map[string]pollkeeper.Config{"has no store": {}, "is not the one that has the watch": withSQLite(t)} {
		during(config, func() {
			s.until(watch.ID, func(status spec.Status) bool { return strings.Contains(status.Unhealthy, want) })
		})
	}
	assert.Equal(t, 1, list.requests())
	during(right, func() {
		requireEnding(t, s.result(watch.ID), spec.Satisfied, spec.ReasonComplete)
		assert.Equal(t, "new b", changesOf(s.inbox(watch.ID)))
	})
}

func TestARunningWatchMovesIntoTheStoreWithItsInbox(t *testing.T) {
	t.Parallel()
	s, list := newStage(t).withWorker(withSQLite(t)), newList(t, "a", "b")
	id := s.start(listWatch(list.url))
	s.until(id, pending(2))
	before := s.inbox(id)
	require.NoError(t, s.Ack(s.ctx, id, before[0].ID))
	_, err := s.Replay(s.ctx, id, time.Time{})
	require.ErrorContains(t, err, "store: true")

	_, err = s.Patch(s.ctx, id, json.RawMessage(`{"store": true}`))
	require.NoError(t, err)
	list.set("a", "b", "c")
	s.until(id, pending(2))
	after := s.inbox(id)
	assert.Equal(t, "new b, new c", changesOf(after))
	assert.Equal(t, before[1], after[0])
	_, err = s.Patch(s.ctx, id, json.RawMessage(`{"store": null}`))
	require.ErrorIs(t, err, pollkeeper.ErrInvalid)
	assert.Equal(t, 1, s.cancel(id).Feed.Delivered)
}

func TestAnyStartResumesFromTheStoreUntilItIsForgotten(t *testing.T) {
	t.Parallel()
	s, list := newStage(t).withWorker(withSQLite(t)), newList(t, "a")
	watch := mirror(list.url)
	watch.Once = true
	sent := func(options pollkeeper.StartOptions) string {
		events, _ := s.consume(watch, options)
		return changesOf(events)
	}
	assert.Equal(t, "new a", sent(pollkeeper.StartOptions{}))

	list.set("b")
	run, err := shared.temporal.ExecuteWorkflow(s.ctx, client.StartWorkflowOptions{ID: s.queue, TaskQueue: s.queue}, wire.WatchWorkflow, watch)
	require.NoError(t, err)
	require.NoError(t, run.Get(s.ctx, nil))
	assert.Equal(t, "new b, deleted a", sent(pollkeeper.StartOptions{}))
	assert.Equal(t, "new b", sent(pollkeeper.StartOptions{Fresh: true}))

	require.NoError(t, s.Forget(s.ctx, s.queue))
	require.ErrorIs(t, s.Forget(s.ctx, s.queue), pollkeeper.ErrNotFound)
	assert.Equal(t, "new b", sent(pollkeeper.StartOptions{}))

	watch.Store, watch.Changes, watch.ID = false, nil, s.queue
	_, err = s.Start(s.ctx, watch, pollkeeper.StartOptions{})
	require.ErrorIs(t, err, pollkeeper.ErrInvalid)
	assert.Equal(t, "new b", sent(pollkeeper.StartOptions{Fresh: true}))
	require.ErrorIs(t, s.Forget(s.ctx, s.queue), pollkeeper.ErrInvalid)
}

func TestAnItemLargerThanAPayloadIsReadThroughAWorker(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 3<<20)
	_, _ = rand.Read(noise)
	item := fmt.Sprintf(`{"id":"large","noise":"%x"}`, noise)
	s := newStage(t).withWorker(withSQLite(t))
	watch := mirror(newAPI(t, body(`{"items": [`+item+`]}`)).url)
	watch.Once = true
	events, _ := s.consume(watch, pollkeeper.StartOptions{})
	require.Len(t, events, 1)
	assert.True(t, item == string(events[0].Item))
}

func TestReplayReachesAReaderAndEventsOutlastTheRun(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(withSQLite(t))
	id := s.start(mirror(newList(t, "a", "b").url))
	handled, consumed := make(chan spec.Event, 10), make(chan error, 1)
	go func() {
		consumed <- s.Consume(s.ctx, id, 1, func(_ context.Context, batch []spec.Event) error {
			handled <- batch[0]
			return nil
		})
	}()
	first := []spec.Event{receive(t, handled), receive(t, handled)}
	s.until(id, func(status spec.Status) bool { return status.Feed.Delivered == 2 })
	require.ErrorIs(t, s.Forget(s.ctx, id), pollkeeper.ErrConflict)

	count, err := s.Replay(s.ctx, id, time.Now().Add(-time.Hour))
	require.NoError(t, err)
	assert.Equal(t, 2, count)
	assert.Equal(t, first, []spec.Event{receive(t, handled), receive(t, handled)})
	s.cancel(id)
	require.NoError(t, receive(t, consumed))

	for since, want := range map[time.Time][]spec.Event{{}: first, first[0].SeenAt.Add(time.Millisecond): nil} {
		var kept []spec.Event
		for event, err := range s.Events(s.ctx, id, since) {
			require.NoError(t, err)
			kept = append(kept, event)
		}
		assert.Equal(t, want, kept)
	}
}
