package shift

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

var serverTime = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)

// server takes a roster's heartbeats. These tests run in bubbles, where sleeping takes no real time.
type server struct {
	mu       sync.Mutex
	answer   error
	delay    time.Duration
	recorded wire.RosterHeartbeat
	final    chan wire.RosterHeartbeat
}

func (s *server) set(answer error, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer, s.delay = answer, delay
}

func (s *server) take(_ context.Context, heartbeat wire.RosterHeartbeat) error {
	s.mu.Lock()
	answer, delay := s.answer, s.delay
	if answer == nil {
		s.recorded = heartbeat
	}
	s.mu.Unlock()
	time.Sleep(delay)
	return answer
}

func (s *server) last() wire.RosterHeartbeat {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.recorded
}

func listed(t *testing.T, heartbeat wire.RosterHeartbeat) []string {
	ids, err := heartbeat.IDs()
	require.NoError(t, err)
	return ids
}

// withRoster runs a test on a roster that has the run "a" in a shift.
func withRoster(t *testing.T, test func(*testing.T, *roster, *server, *shift)) {
	listed(t, wire.RosterHeartbeat{Runs: wire.PackRuns([]string{"a"})}) // the compressor makes its channels on first use, and one made in a bubble works nowhere else
	synctest.Test(t, func(t *testing.T) {
		r, s := newRoster("roster", "queue", serverTime), &server{final: make(chan wire.RosterHeartbeat, 1)}
		_, recorded := r.reserve("a")
		go func() { s.final <- r.keep(t.Context(), s.take) }()
		<-recorded
		running := newTestShift(r, "a", "1@roster")
		require.True(t, r.admit(running))
		test(t, r, s, running)
		t.Cleanup(func() { <-r.finished })
	})
}

func newTestShift(r *roster, id, name string) *shift {
	s := &shift{shiftID: shiftID{workflow.Execution{ID: id}, name}, lease: r.lease}
	s.waiting, s.stop = context.WithCancel(r.open)
	return s
}

func TestNoRequestComesAfterTheTimeThatALostShiftIsChargedFor(t *testing.T) {
	for name, delay := range map[string]time.Duration{"prompt answers": 0, "slow answers": 4 * time.Second} {
		t.Run(name, func(t *testing.T) {
			withRoster(t, func(t *testing.T, r *roster, s *server, running *shift) {
				s.set(nil, delay)
				time.AfterFunc(time.Minute, func() { s.set(errors.New("unreachable"), delay) })
				time.AfterFunc(2*time.Minute, func() { s.set(serviceerror.NewNotFound("timed out"), 0) })
				var last time.Time
				requests := 0
				for now, ok := r.lease.now(), true; ok; now, ok = r.lease.await(running.waiting, now.Add(time.Second)) {
					last, requests = now, requests+1
				}
				assert.Greater(t, requests, 60, "the lease holds while heartbeats are answered")
				assert.True(t, last.Before(s.last().At.Add(wire.LeaseTime)))
			})
		})
	}
}

func TestAShiftGoesOnWhenTemporalAnswersAgain(t *testing.T) {
	withRoster(t, func(t *testing.T, r *roster, s *server, running *shift) {
		s.set(errors.New("unreachable"), 0)
		time.AfterFunc(time.Minute, func() { s.set(nil, 0) })
		now, ok := r.lease.await(running.waiting, serverTime.Add(30*time.Second))
		assert.True(t, ok)
		assert.WithinRange(t, now, serverTime.Add(time.Minute), serverTime.Add(62*time.Second))
	})
}

func TestAPlaceIsSafeOnlyOnceAHeartbeatListsIt(t *testing.T) {
	withRoster(t, func(t *testing.T, r *roster, s *server, _ *shift) {
		s.set(errors.New("unreachable"), 0)
		_, recorded := r.reserve("b")
		time.Sleep(10 * time.Second)
		assert.False(t, isClosed(recorded))
		s.set(nil, 0)
		<-recorded
		assert.Equal(t, []string{"a", "b"}, listed(t, s.last()))
	})
}

func TestUnusedPlacesLapseAndAnIdleRosterEnds(t *testing.T) {
	withRoster(t, func(t *testing.T, r *roster, s *server, running *shift) {
		r.reserve("b")
		time.Sleep(time.Hour)
		assert.Equal(t, []string{"a"}, listed(t, s.last()))
		assert.Equal(t, []string{"b"}, r.takeLapsed())
		assert.Empty(t, r.takeLapsed())
		assert.False(t, r.admit(newTestShift(r, "b", "1@roster")))
		r.release(running)
		assert.Empty(t, listed(t, <-s.final))
		place, _ := r.reserve("a")
		assert.Nil(t, place)
	})
}

func TestARecallStopsOnlyTheShiftThatItNames(t *testing.T) {
	withRoster(t, func(t *testing.T, r *roster, _ *server, running *shift) {
		overtaken := newTestShift(r, "a", "2@roster")
		assert.True(t, r.recall(overtaken.shiftID))
		require.NoError(t, running.waiting.Err())
		require.True(t, r.admit(overtaken))
		require.Error(t, overtaken.waiting.Err(), "a recall may arrive before its shift")
		ofNextRun := newTestShift(r, "a", "2@roster")
		ofNextRun.run.RunID = "next"
		require.True(t, r.admit(ofNextRun))
		require.NoError(t, ofNextRun.waiting.Err())
		assert.False(t, r.recall(running.shiftID))
		assert.Error(t, running.waiting.Err())
	})
}

func TestAStoppingWorkerNamesTheShiftsThatHaveNotReported(t *testing.T) {
	withRoster(t, func(t *testing.T, r *roster, s *server, running *shift) {
		r.reserve("b")
		assert.False(t, r.drain(stopTimeout))
		require.Error(t, running.waiting.Err())
		close(r.abandon)
		assert.Equal(t, []string{"a"}, listed(t, <-s.final))
		r.release(running)
	})
}

func TestARosterTakesNoMoreThanAHeartbeatHolds(t *testing.T) {
	r := newRoster("roster", "queue", serverTime)
	first, _ := r.reserve(strings.Repeat("a", maxListBytes))
	second, _ := r.reserve("b")
	assert.NotNil(t, first)
	assert.Nil(t, second)
}

func TestARosterWhoseClockHasLeaptAheadCloses(t *testing.T) {
	r := newRoster("roster", "queue", serverTime)
	r.follow(serverTime.Add(time.Hour))
	require.NoError(t, r.open.Err())
	require.False(t, r.lease.now().Before(serverTime.Add(time.Hour)))
	r.follow(serverTime)
	assert.Error(t, r.open.Err())
}
