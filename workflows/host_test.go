package workflows_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/spec"
)

// host runs a user's workflow beside the real ones.
func (h *harness) host(run func(workflow.Context)) {
	h.prepare(epoch)
	h.env.RegisterWorkflowWithOptions(func(ctx workflow.Context) error { run(ctx); return nil }, workflow.RegisterOptions{Name: "Host"})
	h.env.ExecuteWorkflow("Host")
	require.NoError(h.t, h.env.GetWorkflowError())
}

func everyMinute() spec.Endpoint {
	return spec.Endpoint{URL: "https://api.test/", Poll: spec.Poll{Every: spec.Duration(time.Minute), Max: spec.Duration(time.Minute)}}
}

// progressing is a job that gains one percent with each poll, and is done at the limit.
func progressing(t *testing.T, limit int) (*harness, spec.Wait) {
	h := newHarness(t, func(r request) reply {
		if r.index >= limit {
			return reply{body: fmt.Sprintf(`{"status": "done", "percent": %d}`, r.index)}
		}
		return reply{body: fmt.Sprintf(`{"status": "running", "percent": %d}`, r.index)}
	})
	endpoint := everyMinute()
	endpoint.Budget.Time = spec.Duration(24 * time.Hour)
	return h, spec.Wait{Endpoint: endpoint, State: ".status", Success: []string{"done"}, Progress: ".percent", Output: ".percent"}
}

func TestChangesGivesEachProgressAndThenCloses(t *testing.T) {
	h, wait := progressing(t, 25)
	var got, want []string
	h.host(func(ctx workflow.Context) {
		future := pollkeeper.Start[int](ctx, wait)
		for seen := (spec.Observation{}); future.Changes().Receive(ctx, &seen); {
			got = append(got, seen.State+" "+string(seen.Progress))
		}
		percent, _, err := future.Get(ctx)
		assert.NoError(t, err)
		assert.Equal(t, 25, percent)
	})
	for percent := range 25 {
		want = append(want, fmt.Sprint("running ", percent))
	}
	assert.Equal(t, append(want, "done 25"), got)
}

func TestALateReaderOfChangesGetsTheLatest(t *testing.T) {
	for name, askAtOnce := range map[string]bool{"asks at once": true, "asks late": false} {
		t.Run(name, func(t *testing.T) {
			h, wait := progressing(t, 100)
			h.host(func(ctx workflow.Context) {
				future := pollkeeper.Start[int](ctx, wait)
				if askAtOnce {
					future.Changes()
				}
				assert.NoError(t, workflow.Sleep(ctx, 30*time.Minute+30*time.Second))
				var seen spec.Observation
				future.Changes().Receive(ctx, &seen)
				assert.Equal(t, fmt.Sprint(len(h.requests)-1), string(seen.Progress))

				future.Cancel()
				_, receipt, err := future.Get(ctx)
				assert.True(t, temporal.IsCanceledError(err), err)
				assert.Equal(t, spec.Cancelled, receipt.Outcome)
			})
		})
	}
}

func TestChangesOfAnInvalidWaitIsEmpty(t *testing.T) {
	h, wait := progressing(t, 1)
	wait.State = ".status |"
	h.host(func(ctx workflow.Context) {
		future := pollkeeper.Start[int](ctx, wait)
		assert.False(t, future.Changes().Receive(ctx, nil))
		_, _, err := future.Get(ctx)
		assert.ErrorIs(t, err, pollkeeper.ErrInvalid)
	})
}

// onGrowingList is a list that gains that many items with each poll. It runs a test without a store and with one.
func onGrowingList(t *testing.T, each int, test func(*testing.T, *harness, spec.Watch)) {
	for name, stored := range map[string]bool{"in history": false, "in a store": true} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, func(r request) reply {
				var items []string
				for id := range each * (r.index + 1) {
					items = append(items, fmt.Sprintf(`{"id": %d}`, id))
				}
				return reply{body: "[" + strings.Join(items, ",") + "]"}
			})
			if stored {
				h.config.Store = activities.Store{SQLite: filepath.Join(t.TempDir(), "store.db")}
				t.Cleanup(func() { _ = h.store.Close() })
			}
			test(t, h, spec.Watch{Endpoint: everyMinute(), Items: ".", Key: ".id", Store: stored})
		})
	}
}

func TestASlowSubscriberHoldsPollingBackAndMissesNothing(t *testing.T) {
	onGrowingList(t, 120, func(t *testing.T, h *harness, watch spec.Watch) {
		watch.Budget.Polls = 3
		h.host(func(ctx workflow.Context) {
			events, read := pollkeeper.Subscribe(ctx, watch), 0
			for event, ok := events.Next(ctx); ok; event, ok = events.Next(ctx) {
				assert.Equal(t, fmt.Sprint(read), event.Key)
				assert.Len(t, h.requests, read/120+1, "at event %d", read)
				read++
				assert.NoError(t, workflow.Sleep(ctx, time.Minute))
			}
			receipt, err := events.Get(ctx)
			assert.ErrorAs(t, err, new(*pollkeeper.OutcomeError))
			assert.Equal(t, spec.BudgetExhausted, receipt.Outcome, receipt.Message)
			assert.Equal(t, 360, read)
			assert.Equal(t, 360, receipt.Feed.Delivered)
		})
	})
}

func TestTheEventInHandStaysPendingAndHoldsPolling(t *testing.T) {
	onGrowingList(t, 1, func(t *testing.T, h *harness, watch spec.Watch) {
		watch.Budget.Time = spec.Duration(time.Hour)
		h.host(func(ctx workflow.Context) {
			events := pollkeeper.Subscribe(ctx, watch)
			events.Next(ctx)
			assert.NoError(t, workflow.Sleep(ctx, 2*time.Hour))
			receipt, _ := events.Get(ctx)
			assert.Len(t, h.requests, 1)
			assert.Equal(t, []int{0, 1}, []int{receipt.Feed.Delivered, receipt.Feed.Pending})
		})
	})
}

func TestCancelAcknowledgesTheEventsThatWereRead(t *testing.T) {
	onGrowingList(t, 5, func(t *testing.T, h *harness, watch spec.Watch) {
		h.host(func(ctx workflow.Context) {
			events := pollkeeper.Subscribe(ctx, watch)
			events.Next(ctx)
			events.Next(ctx)
			events.Cancel()
			receipt, _ := events.Get(ctx)
			assert.Equal(t, []int{2, 3}, []int{receipt.Feed.Delivered, receipt.Feed.Pending})
		})
	})
}

func TestGetAcknowledgesTheLastEvent(t *testing.T) {
	onGrowingList(t, 1, func(t *testing.T, h *harness, watch spec.Watch) {
		watch.Once, watch.Budget.Time = true, spec.Duration(time.Hour)
		h.host(func(ctx workflow.Context) {
			events := pollkeeper.Subscribe(ctx, watch)
			workflow.Go(ctx, func(ctx workflow.Context) { events.Next(ctx) })
			_, err := events.Get(ctx)
			assert.NoError(t, err)
		})
	})
}

func TestASubscriberCanCancelAWatchThatWaitsForItsStore(t *testing.T) {
	var db *sql.DB
	h := newHarness(t, func(request) reply {
		assert.NoError(t, db.Close()) // the page cannot be stored, and the watch cannot learn that
		return reply{body: `[{"id": 1}]`}
	})
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "store.db"))
	require.NoError(t, err)
	h.config.Store.SQLiteDB = db
	watch := spec.Watch{Endpoint: everyMinute(), Items: ".", Key: ".id", Store: true}
	watch.Budget.Requests, watch.Budget.Time = 1, spec.Duration(24*time.Hour)
	h.host(func(ctx workflow.Context) {
		events := pollkeeper.Subscribe(ctx, watch)
		assert.NoError(t, workflow.Sleep(ctx, time.Hour))
		events.Cancel()
		receipt, _ := events.Get(ctx)
		assert.Equal(t, spec.Cancelled, receipt.Outcome, receipt.Message)
		assert.Less(t, workflow.Now(ctx).Sub(epoch), 2*time.Hour)
	})
}

func TestACancelledSubscriptionLeavesWhatWasNotRead(t *testing.T) {
	onGrowingList(t, 5, func(t *testing.T, h *harness, watch spec.Watch) {
		h.host(func(ctx workflow.Context) {
			wanted, cancel := workflow.WithCancel(ctx)
			events := pollkeeper.Subscribe(wanted, watch)
			for range 2 {
				workflow.NewSelector(ctx).AddFuture(events.Ready(), func(workflow.Future) { events.Next(ctx) }).Select(ctx)
			}
			cancel()
			assert.NoError(t, workflow.Sleep(ctx, time.Minute))
			receipt, err := events.Get(ctx)
			assert.True(t, temporal.IsCanceledError(err), err)
			assert.Equal(t, []int{1, 4}, []int{receipt.Feed.Delivered, receipt.Feed.Pending}, "the cancel may have cut the second event's handling short")

			if watch.Once = true; !watch.Store {
				watch.Checkpoint = receipt.Checkpoint
			}
			events, keys := pollkeeper.Subscribe(ctx, watch), ""
			for event, ok := events.Next(ctx); ok; event, ok = events.Next(ctx) {
				keys += event.Key
			}
			_, err = events.Get(ctx)
			assert.NoError(t, err)
			assert.Equal(t, "23456789", keys)
		})
	})
}

func TestASubscriberThatStopsReadingNeverSeesSuccess(t *testing.T) {
	onGrowingList(t, 5, func(t *testing.T, h *harness, watch spec.Watch) {
		watch.Once, watch.Budget.Time = true, spec.Duration(time.Hour)
		h.host(func(ctx workflow.Context) {
			receipt, _ := pollkeeper.Subscribe(ctx, watch).Get(ctx)
			assert.Equal(t, spec.BudgetExhausted, receipt.Outcome, receipt.Message)
			assert.Equal(t, 5, receipt.Feed.Pending)
		})
	})
}

func TestASubscriptionIsRefused(t *testing.T) {
	h := newHarness(t, script(reply{body: `[{"id": 1}]`}))
	h.host(func(ctx workflow.Context) {
		watch := spec.Watch{Endpoint: everyMinute(), Items: ".", Key: ".id"}
		poking := watch
		poking.Wake.Sink = "agent"
		_, err := pollkeeper.Subscribe(ctx, poking).Get(ctx)
		assert.ErrorIs(t, err, pollkeeper.ErrInvalid)
		assert.ErrorContains(t, err, "wake:")

		first := pollkeeper.Subscribe(ctx, watch)
		_, err = pollkeeper.Subscribe(ctx, watch).Get(ctx)
		assert.ErrorIs(t, err, pollkeeper.ErrConflict)
		event, _ := first.Next(ctx)
		assert.Equal(t, "1", event.Key, "the first goes on")
		first.Cancel()
		_, _ = first.Get(ctx)
	})
}

func TestTheTestEnvironmentRunsAWorkflowForEachEvent(t *testing.T) {
	onGrowingList(t, 3, func(t *testing.T, h *harness, watch spec.Watch) {
		watch.Once, watch.Deliver.Workflow = true, "Ship"
		var keys []string
		h.prepared = func() {
			h.env.RegisterWorkflowWithOptions(func(_ workflow.Context, event spec.Event) error {
				keys = append(keys, event.Key)
				return nil
			}, workflow.RegisterOptions{Name: "Ship"})
		}
		require.NoError(t, h.execute(spec.KindWatch, watch))
		assert.Equal(t, []string{"0", "1", "2"}, keys)
	})
}
