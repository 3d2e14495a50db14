package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestApply(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	feed, fleet := newAPI(t, listing("x")), map[string]string{"fleet": s.queue}
	member := func(name string) spec.Watch {
		watch := idleWatch(s.queue+name, feed.url)
		watch.Labels = fleet
		return watch
	}
	apply := func(options pollkeeper.ApplyOptions, watches ...spec.Watch) (done []string) {
		steps, err := s.Apply(s.ctx, watches, options)
		require.NoError(t, err)
		for _, step := range steps {
			done = append(done, string(step.Action)+" "+step.ID[len(s.queue):])
		}
		return done
	}
	a, b, c, d := member("a"), member("b"), member("c"), member("d")
	outsider := s.start(idleWatch(s.queue+"outsider", feed.url))
	footprint := func() (events []int) {
		for _, id := range []string{a.ID, b.ID, c.ID, outsider} {
			s.until(id, observed)
			events = append(events, len(s.history(id)))
		}
		_, err := s.Status(s.ctx, d.ID)
		require.ErrorIs(t, err, pollkeeper.ErrNotFound)
		return events
	}
	prune := pollkeeper.ApplyOptions{Prune: fleet}

	assert.Equal(t, []string{"start a", "start b", "start c"}, apply(prune, a, b, c))
	require.Eventually(t, func() bool {
		listed, err := s.List(s.ctx, pollkeeper.ListOptions{Labels: fleet})
		return err == nil && len(listed) == 3
	}, patience, 20*time.Millisecond)
	before := footprint()
	assert.Equal(t, []string{"keep a", "keep b", "keep c"}, apply(prune, a, b, c))

	b.Description = "changed"
	rekeyed, broken := a, a
	rekeyed.Key, broken.Items = ".name", ".["
	for _, fault := range []spec.Watch{rekeyed, broken, d} {
		steps, err := s.Apply(s.ctx, []spec.Watch{d, b, fault}, prune)
		assert.ErrorIs(t, err, pollkeeper.ErrInvalid)
		assert.Empty(t, steps)
	}
	changes := []string{"keep a", "update b", "start d", "cancel c"}
	assert.Equal(t, changes, apply(pollkeeper.ApplyOptions{Prune: fleet, DryRun: true}, a, b, d))
	assert.Equal(t, before, footprint(), "nothing has changed so far")

	assert.Equal(t, changes, apply(prune, a, b, d))
	requireEnding(t, s.result(c.ID), spec.Cancelled, spec.ReasonRequested)
	assert.Equal(t, []string{"keep a", "keep b", "keep d"}, apply(prune, a, b, d))
	updated := s.until(b.ID, observed)
	assert.Equal(t, "changed", updated.Description)
	assert.Equal(t, 1, updated.Spent.Requests)
	assert.Equal(t, 1, updated.Feed.Pending)
	assert.Nil(t, s.until(outsider, observed).Receipt)
}

func TestApplyChangesNothingIfAnIDBelongsToAnotherWorkflow(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	url := newAPI(t, listing("x")).url
	free, taken := idleWatch(s.queue+"free", url), idleWatch(s.queue+"taken", url)
	_, err := shared.temporal.ExecuteWorkflow(s.ctx, client.StartWorkflowOptions{ID: taken.ID, TaskQueue: s.queue}, "Order")
	require.NoError(t, err)

	steps, err := s.Apply(s.ctx, []spec.Watch{free, taken}, pollkeeper.ApplyOptions{})

	assert.ErrorIs(t, err, pollkeeper.ErrConflict)
	assert.Empty(t, steps)
}

func TestApplyKeepsThePlaceOrStartsOver(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct{ store, ended bool }{"running": {}, "ended": {ended: true}, "stored": {store: true}, "stored and ended": {true, true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t).withWorker(withSQLite(t))
			watch := listWatch(newAPI(t, listing("a", "b")).url)
			watch.ID, watch.Store = s.queue, row.store
			apply := func(options pollkeeper.ApplyOptions) ([]pollkeeper.Applied, error) {
				return s.Apply(s.ctx, []spec.Watch{watch}, options)
			}
			// applied makes a dry run first, which must name the same step and leave the real one something to do.
			applied := func(options pollkeeper.ApplyOptions, want pollkeeper.ApplyAction) {
				for _, options.DryRun = range []bool{true, false} {
					steps, err := apply(options)
					require.NoError(t, err)
					require.Equal(t, []pollkeeper.Applied{{ID: watch.ID, Action: want}}, steps)
				}
			}
			applied(pollkeeper.ApplyOptions{}, pollkeeper.ApplyStart)
			s.until(watch.ID, pending(2))
			before, action := s.inbox(watch.ID), pollkeeper.ApplyUpdate
			if row.ended {
				s.cancel(watch.ID)
				action = pollkeeper.ApplyStart
			}

			watch.URL = newAPI(t, listing("a", "b", "c")).url
			_, err := apply(pollkeeper.ApplyOptions{})
			require.ErrorIs(t, err, pollkeeper.ErrInvalid)
			assert.Regexp(t, "--keep-place.*--start-over", err)
			applied(pollkeeper.ApplyOptions{KeepPlace: true}, action)
			s.until(watch.ID, pending(3))
			assert.Equal(t, before, s.inbox(watch.ID)[:2])
			assert.Equal(t, "new a, new b, new c", changesOf(s.inbox(watch.ID)))
			applied(pollkeeper.ApplyOptions{}, pollkeeper.ApplyKeep)
			s.replayRuns(watch.ID)

			s.cancel(watch.ID)
			applied(pollkeeper.ApplyOptions{}, pollkeeper.ApplyStart)
			assert.Equal(t, 3, s.until(watch.ID, observed).Feed.Pending, "the flag is needed only once")
			if row.ended {
				s.cancel(watch.ID)
			}

			watch.URL = newAPI(t, listing("c")).url
			_, err = apply(pollkeeper.ApplyOptions{StartOver: []string{watch.ID, "unlisted"}})
			require.ErrorIs(t, err, pollkeeper.ErrInvalid)
			applied(pollkeeper.ApplyOptions{StartOver: []string{watch.ID}}, pollkeeper.ApplyStartOver)
			s.until(watch.ID, pending(1))
			assert.Equal(t, "new c", changesOf(s.inbox(watch.ID)))
		})
	}
}
