package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/store/database/dbtest"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

var (
	orders = Name{"default", "orders"}
	noon   = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
)

// run does the part of a workflow and its activities.
type run struct {
	*Watch
	t      *testing.T
	spec   spec.Watch
	now    time.Time
	counts feed.Counts
}

func inEachDatabase(t *testing.T, test func(t *testing.T, s *Store)) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		s := New(connect())
		s.janitor.start = func() {} // a test reclaims when it chooses
		test(t, s)
	})
}

func watchSpec(t *testing.T, fields string) spec.Watch {
	parsed, err := spec.ParseAs(spec.KindWatch, []byte("url: https://api.test/\nitems: .items\npage: {style: cursor, next: .next, param: p}\n"+fields))
	require.NoError(t, err)
	return parsed.(spec.Watch).WithDefaults()
}

func open(t *testing.T, s *Store, name Name, fields string, in Opening) *run {
	in.Spec, in.Now = watchSpec(t, "store: true\n"+fields), noon
	opened, err := s.Open(t.Context(), name, in)
	require.NoError(t, err)
	return &run{Watch: s.Watch(name, opened.Counts.Handle), t: t, spec: in.Spec, now: noon, counts: opened.Counts}
}

// step returns the step for a page with these keys. One that starts with > is the next cursor.
func step(w *spec.Watch, words string, now time.Time) func(*feed.Feed) error {
	keys, next, _ := strings.Cut(words, ">")
	var items []string
	for key := range strings.FieldsSeq(keys) {
		items = append(items, fmt.Sprintf(`{"id": %q, "t": %d}`, key, noon.Unix()))
	}
	body := fmt.Sprintf(`{"next": %q, "items": [%s]}`, next, strings.Join(items, ","))
	return func(f *feed.Feed) error {
		task := f.Cursor.Task(w, now)
		attempt, page := feed.Read(w, task, source.Response{URL: task.URL, Status: 200, Body: []byte(body)}, now)
		_, err := f.Step(w, new(meter.Meter), new(feed.Stats), feed.Exchange{Request: task, Attempt: attempt, Page: page}, now)
		return err
	}
}

// serve stores pages an hour apart.
func (r *run) serve(pages ...string) {
	for _, words := range pages {
		place, err := r.Step(r.t.Context(), r.now, step(&r.spec, words, r.now))
		require.NoError(r.t, err)
		r.counts, r.now = place.Counts, r.now.Add(time.Hour)
	}
}

func (r *run) events(request wire.EventsRequest) (all []spec.Event) {
	for {
		page, err := r.Events(r.t.Context(), request)
		require.NoError(r.t, err)
		if len(page.Batches) == 0 {
			return all
		}
		for events, err := range page.Events("w") {
			require.NoError(r.t, err)
			all = append(all, events...)
		}
		request.After = page.Inbox().Numbered
	}
}

func (r *run) keys(request wire.EventsRequest) string {
	var keys []string
	for _, event := range r.events(request) {
		keys = append(keys, event.Key)
	}
	return strings.Join(keys, " ")
}

func (r *run) pending() string { return r.keys(wire.EventsRequest{}) }
func (r *run) kept() string    { return r.keys(wire.EventsRequest{Kept: true}) }

// ack acknowledges so many of the pending events.
func (r *run) ack(count int) {
	acked, err := r.Ack(r.t.Context(), Ack{Event: r.events(wire.EventsRequest{})[count-1].ID})
	require.NoError(r.t, err)
	r.counts = acked.Counts
}

func countRows(t *testing.T, s *Store) (total int64) {
	require.NoError(t, s.db.Read(t.Context(), func(tx *database.Tx) error {
		for _, table := range tables {
			counts, err := database.Numbers(tx, "SELECT count(*) FROM "+table.name)
			require.NoError(t, err)
			total += counts[0]
		}
		return nil
	}))
	return total
}

func requireInvalid(t *testing.T, err error, words string) {
	t.Helper()
	require.ErrorAs(t, err, new(InvalidError))
	require.ErrorContains(t, err, words)
}

func TestKeysEventsAndPositionChangeTogether(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "", Opening{})
		r.serve("a >1")
		crash := errors.New("the worker died")
		_, err := r.Step(t.Context(), noon, func(f *feed.Feed) error { return errors.Join(step(&r.spec, "b >2", noon)(f), crash) })
		require.ErrorIs(t, err, crash)

		next := open(t, s, orders, "", Opening{})
		place, err := next.Place(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "https://api.test/?p=1", place.Cursor.Task(&r.spec, noon).URL)
		next.serve("a b")
		assert.Equal(t, "a b", next.pending())
	})
}

func TestAnActivityThatWasGivenUpCannotWrite(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		lost := open(t, s, orders, "", Opening{})
		current := open(t, s, orders, "", Opening{Known: lost.counts.Handle})
		_, err := lost.Place(t.Context())
		require.ErrorIs(t, err, errFenced)
		_, err = lost.Step(t.Context(), noon, step(&lost.spec, "a", noon))
		require.ErrorIs(t, err, errFenced)
		assert.Empty(t, current.pending())
	})
}

func TestANamespaceCannotReachAnothersRows(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		ours := open(t, s, orders, "", Opening{})
		ours.serve("a")
		other := Name{"tenant", orders.ID}
		_, err := s.Watch(other, ours.counts.Handle).Events(t.Context(), wire.EventsRequest{})
		require.ErrorIs(t, err, errMissing)

		theirs := open(t, s, other, "", Opening{Fresh: true})
		theirs.serve("a b")
		_, err = s.Watch(other, ours.counts.Handle).Events(t.Context(), wire.EventsRequest{})
		require.Error(t, err)
		assert.Equal(t, []string{"a", "a b"}, []string{ours.pending(), theirs.pending()})
	})
}

func TestTheWrongStoreIsRefused(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "", Opening{})
		elsewhere := r.counts.Handle
		elsewhere.Store = "other"
		_, err := s.Watch(orders, elsewhere).Place(t.Context())
		require.ErrorContains(t, err, "is not the one that has the watch (other)")
		for _, name := range []Name{orders, {"default", "unknown"}} {
			_, err = s.Open(t.Context(), name, Opening{Spec: r.spec, Checkpoint: feed.StoreCheckpoint(&r.spec, "other", feed.Queue{}, feed.SameURL)})
			require.ErrorContains(t, err, "is not the one that has the watch (other)")
			require.NotErrorAs(t, err, new(InvalidError), "the worker can still be given the right one")
		}
		_, err = s.Open(t.Context(), Name{"default", "unknown"}, Opening{Spec: r.spec, Checkpoint: feed.StoreCheckpoint(&r.spec, r.counts.Store, feed.Queue{}, feed.SameURL)})
		requireInvalid(t, err, "--fresh")
		_, err = s.Open(t.Context(), orders, Opening{Spec: watchSpec(t, "store: true\nkey: .name")})
		requireInvalid(t, err, "key: changing it")
	})
	_, err := (*Store)(nil).Watch(orders, feed.Handle{}).Place(t.Context())
	require.ErrorIs(t, err, ErrNone)
	require.ErrorIs(t, (*Store)(nil).Reclaim(t.Context()), ErrNone)
}

func TestANewURLIsTakenOnlyIfTheRunOrItsCheckpointAllowsIt(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "", Opening{})
		r.serve("a", "b >1")
		reopen := func(url string, inRun, inCheckpoint feed.URLRule) error {
			r.spec.URL = url
			checkpoint := feed.StoreCheckpoint(&r.spec, r.counts.Store, feed.Queue{}, inCheckpoint)
			opened, err := s.Open(t.Context(), orders, Opening{Spec: r.spec, URLRule: inRun, Checkpoint: checkpoint})
			if err == nil {
				assert.False(t, opened.Counts.Walking)
				r.Watch = s.Watch(orders, opened.Counts.Handle)
			}
			return err
		}
		requireInvalid(t, reopen("https://api.test/?n=1", feed.SameURL, feed.SameURL), "--keep-place")
		require.NoError(t, reopen("https://api.test/?n=1", feed.AnyURL, feed.SameURL))
		require.NoError(t, reopen("https://api.test/?n=2", feed.SameURL, feed.AnyURL))
		require.NoError(t, reopen("https://api.test/?n=2", feed.SameURL, feed.SameURL))
		r.serve("a b c")
		assert.Equal(t, "a b c", r.pending())
	})
}

func TestAStoreThatHasGoneBackGivesNoEventIDTwice(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "", Opening{})
		ahead := r.counts.Handle
		ahead.Revision += 5
		_, err := s.Watch(orders, ahead).Step(t.Context(), noon, step(&r.spec, "a", noon))
		require.ErrorIs(t, err, errRolledBack)

		opened, err := s.Open(t.Context(), orders, Opening{Spec: r.spec, Known: ahead})
		require.NoError(t, err)
		assert.Equal(t, []string{rolledBackWarning}, opened.Warnings)
		assert.NotEqual(t, ahead.Epoch, opened.Counts.Epoch)
		assert.Greater(t, opened.Counts.Revision, ahead.Revision)
	})
}

func TestACheckpointMovesInOnce(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		plain, f := watchSpec(t, ""), &feed.Feed{Epoch: "old"}
		require.NoError(t, step(&plain, "a b c", noon)(f))
		f.Inbox.Ack(1)
		in := Opening{Checkpoint: f.Checkpoint(&plain)}

		r := open(t, s, orders, "", in)
		r.serve("a b c d")
		events := r.events(wire.EventsRequest{})
		assert.Equal(t, "b c d", r.pending())
		assert.Equal(t, []string{"old-2", r.counts.Epoch + "-4"}, []string{events[0].ID, events[2].ID})
		r.ack(3)

		again := open(t, s, orders, "", in)
		again.serve("a b c d")
		assert.Empty(t, again.pending())
	})
}

func TestBufferedEventsGoOutOldestFirstOrWhenTheWatchEnds(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		const newest = "order: newest_first"
		r := open(t, s, orders, newest, Opening{})
		r.serve("e d >1", "c b >2")
		assert.Empty(t, r.pending())
		r.serve("a", "g f >1")
		assert.Equal(t, "a b c d e", r.pending())
		require.True(t, r.counts.Buffered)
		assert.Equal(t, "a b c d e f g", open(t, s, orders, newest, Opening{Known: r.counts.Handle, Ending: true}).pending())
	})
}

func TestTheWatermarkWaitsForTheTarget(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "updated: .t\ndeliver: {sink: s}", Opening{})
		r.serve("a b")
		r.ack(1)
		assert.Zero(t, r.counts.Watermark)
		r.ack(1)
		assert.Equal(t, noon, r.counts.Watermark)
	})
}

func TestAckChecksTheEventsID(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "", Opening{})
		r.serve("a b")
		for _, id := range []string{"other-1", r.counts.Epoch + "-3", "x", r.counts.Epoch + "-0"} {
			_, err := r.Ack(t.Context(), Ack{Event: id})
			requireInvalid(t, err, "has no event")
		}
		for range 2 {
			acked, err := r.Ack(t.Context(), Ack{Event: r.counts.Epoch + "-1"})
			require.NoError(t, err)
			assert.EqualValues(t, 1, acked.Counts.Delivered)
		}
	})
}

func TestReplay(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "", Opening{})
		r.serve("a", "b c", "d")
		r.ack(3)
		for _, row := range []struct {
			since   time.Duration
			events  int
			pending string
		}{{5 * time.Hour, 0, "d"}, {2 * time.Hour, 0, "d"}, {time.Hour, 2, "b c d"}, {-time.Hour, 1, "a b c d"}} {
			replayed, err := r.Replay(t.Context(), spec.Target{Sink: "s"}, noon.Add(row.since))
			require.NoError(t, err)
			assert.Equal(t, row.events, replayed.Events)
			assert.Equal(t, row.pending, r.pending())
		}

		last := r.counts.Epoch + "-4"
		_, err := r.Ack(t.Context(), Ack{Event: last, Replays: new(1)})
		require.NoError(t, err)
		assert.Equal(t, "a b c d", r.pending(), "an acknowledgement from before a replay does not swallow it")
		_, err = r.Ack(t.Context(), Ack{Event: last, Replays: new(2), Sink: "s", Idempotent: true})
		require.NoError(t, err)
		for _, target := range []spec.Target{{Sink: "s"}, {Workflow: "W"}} {
			_, err = r.Replay(t.Context(), target, noon)
			requireInvalid(t, err, "pollkeeper events")
		}
	})
}

func TestReplayWorksOnceASinkNoLongerDropsRepeats(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "", Opening{})
		r.serve("a b c")
		replayAfter := func(ack Ack) error {
			ack.Event = r.events(wire.EventsRequest{})[0].ID
			_, err := r.Ack(t.Context(), ack)
			require.NoError(t, err)
			_, err = r.Replay(t.Context(), spec.Target{Sink: "s"}, noon)
			return err
		}
		requireInvalid(t, replayAfter(Ack{Sink: "s", Idempotent: true}), "pollkeeper events")
		requireInvalid(t, replayAfter(Ack{Sink: "other"}), "pollkeeper events")
		require.NoError(t, replayAfter(Ack{Sink: "s"}))
		assert.Equal(t, "a b c", r.pending())
	})
}

func TestReplayOffersSkippedEventsAgain(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "", Opening{})
		r.serve("a", "b c", "d")
		for _, acked := range []bool{false, true} {
			if acked {
				r.ack(1)
			}
			_, err := r.Skip(t.Context(), r.counts.Epoch+"-3")
			require.NoError(t, err)
			replayed, err := r.Replay(t.Context(), spec.Target{}, noon.Add(-time.Hour))
			require.NoError(t, err)
			assert.Equal(t, 4, replayed.Counts.Pending())
			assert.Equal(t, "a b c d", r.pending())
		}
	})
}

func TestDeliveredEventsAreKeptForRetainAndThenReclaimed(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "retain: 1h", Opening{})
		r.serve("a", "b c", "d", "e")
		r.ack(2)
		require.NoError(t, s.db.Write(t.Context(), func(tx *database.Tx) error {
			return tx.Exec(`UPDATE pollkeeper_deliveries SET delivered_at = delivered_at - 3600001`)
		}))
		r.ack(2)
		assert.Equal(t, "c d e", r.kept())

		before := countRows(t, s)
		require.NoError(t, s.Reclaim(t.Context()))
		assert.Equal(t, before-2, countRows(t, s), "the batch of a, and the first delivery")
		assert.Equal(t, "c d e", r.kept())
		replayed, err := r.Replay(t.Context(), spec.Target{}, time.Time{})
		require.NoError(t, err)
		assert.Equal(t, 2, replayed.Events)
	})
}

func TestTheRowsOfAForgottenWatchAreReclaimed(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		other := open(t, s, Name{"default", "other"}, "", Opening{})
		other.serve("x")
		othersRows := countRows(t, s)
		for _, forget := range []func(){
			func() { open(t, s, orders, "key: .name", Opening{Fresh: true}) },
			func() {
				found, err := s.Forget(t.Context(), orders)
				require.NoError(t, err)
				require.True(t, found)
			},
		} {
			r := open(t, s, orders, "order: newest_first", Opening{Fresh: true})
			r.serve("a b", "c >1")
			r.ack(1)
			forget()
			require.NoError(t, s.Reclaim(t.Context()))
			assert.Equal(t, othersRows, countRows(t, s))
		}
		assert.Equal(t, "x", other.pending())
	})
}

func TestAPushsRecheckWaitsForTheRequestInFlight(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, s *Store) {
		r := open(t, s, orders, "version: .", Opening{})
		r.serve("a")
		items, err := feed.ReadPushed(&r.spec, []json.RawMessage{[]byte(`{"id": "a"}`)})
		require.NoError(t, err)
		pushed, err := r.Push(t.Context(), &r.spec, items, r.now)
		require.NoError(t, err)
		assert.Equal(t, 1, pushed.Events)

		_, err = r.Step(t.Context(), r.now, func(f *feed.Feed) error {
			assert.NotEmpty(t, f.Cursor.Cached, "a 304 could still be read")
			return errors.ErrUnsupported
		})
		require.ErrorIs(t, err, errors.ErrUnsupported)
		place, err := r.Place(t.Context())
		require.NoError(t, err)
		assert.Empty(t, place.Cursor.Cached)
	})
}

func TestTheJanitorRunsWhenHurriedAndStopWaitsForItsRound(t *testing.T) {
	began, goOn := make(chan struct{}), make(chan struct{})
	var ended atomic.Int32
	j := newJanitor(func(ctx context.Context) error {
		defer ended.Add(1)
		began <- struct{}{}
		select {
		case <-goOn:
		case <-ctx.Done():
		}
		return nil
	})
	j.start()
	<-began
	goOn <- struct{}{}
	j.hurry()
	<-began
	j.stop()
	assert.EqualValues(t, 2, ended.Load())
}
