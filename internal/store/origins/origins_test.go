package origins

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/store/database/dbtest"
)

const api = "https://api.test"

// skewedClock is a worker's clock, which is wrong by so much.
type skewedClock struct {
	origin.SystemClock
	by time.Duration
}

func (c skewedClock) Now() time.Time { return time.Now().Add(c.by) }

type worker struct {
	*origin.Gate
	t     *testing.T
	clock skewedClock
}

func newWorker(t *testing.T, db *database.DB, skew time.Duration, rate string, limits origin.Limits) worker {
	if limits.Shared = true; rate != "" {
		var err error
		limits.Rate, err = origin.ParseRate(rate)
		require.NoError(t, err)
	}
	clock := skewedClock{by: skew}
	warn := func(_ context.Context, _ string, err error) { t.Error(err) }
	return worker{origin.New(map[string]origin.Limits{api: limits}, clock, origin.Sharing{Store: Store{db}, Warn: warn}), t, clock}
}

func (w worker) enter(credential string) (*origin.Permit, meter.Attempt) {
	return w.Enter(w.t.Context(), origin.Claim{Caller: origin.Caller{Origin: api, Credential: credential}, RunTime: w.clock.Now})
}

func (w worker) permitted(credential string) *origin.Permit {
	w.t.Helper()
	permit, held := w.enter(credential)
	require.NotNil(w.t, permit, "%+v", held)
	return permit
}

func (w worker) refused(credential string) meter.Attempt {
	w.t.Helper()
	permit, held := w.enter(credential)
	require.Nil(w.t, permit)
	return held
}

// enterAtOnce has each worker ask for 10 permits at once. It returns how many were given, and the deferred attempts.
func enterAtOnce(workers ...worker) (int, []meter.Attempt) {
	var permits atomic.Int32
	var all sync.WaitGroup
	attempts := make(chan meter.Attempt, 10*len(workers))
	for i := range cap(attempts) {
		all.Go(func() {
			if permit, held := workers[i%len(workers)].enter(""); permit != nil {
				permits.Add(1)
			} else {
				attempts <- held
			}
		})
	}
	all.Wait()
	close(attempts)
	var deferred []meter.Attempt
	for held := range attempts {
		deferred = append(deferred, held)
	}
	return int(permits.Load()), deferred
}

func TestWorkersShareOneQueueWhateverTheirClocksSay(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		limits := origin.Limits{Burst: 3}
		a, b := newWorker(t, connect(), -24*time.Hour, "1/h", limits), newWorker(t, connect(), 24*time.Hour, "1/h", limits)
		permits, deferred := enterAtOnce(a, b)
		assert.Equal(t, 3, permits)
		var places, want []time.Duration
		for i, held := range deferred {
			assert.True(t, held.Reserved, held.Cause)
			places, want = append(places, held.Hold.Round(time.Hour)), append(want, time.Duration(i+1)*time.Hour)
		}
		assert.ElementsMatch(t, want, places)

		newWorker(t, connect(), 0, "100/s", limits).permitted("") // a raised rate does not wait out the old queue
	})
}

func TestWorkersShareOneBreaker(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		limits := origin.Limits{Failures: 2, Recovery: time.Hour}
		a, b := newWorker(t, connect(), -24*time.Hour, "", limits), newWorker(t, connect(), 24*time.Hour, "", limits)
		a.permitted("").Done(origin.Failed, "HTTP 503")
		b.permitted("").Done(origin.Answered, "")
		a.permitted("").Done(origin.Failed, "HTTP 503")
		b.permitted("").Done(origin.Failed, "HTTP 502")
		assert.Contains(t, a.refused("").Cause, "open after HTTP 502")
		assert.Equal(t, origin.Open, a.Breakers()[api])

		letRecover := func() {
			require.NoError(t, Store{connect()}.Update(t.Context(), api, func(s *origin.State, now time.Time) { s.Breaker.Since = now.Add(-time.Hour) }))
		}
		letRecover()
		probes, _ := enterAtOnce(a, b)
		assert.Equal(t, 1, probes)
		letRecover()
		b.permitted("").Done(origin.Failed, "HTTP 500")
		assert.Contains(t, a.refused("").Cause, "open after HTTP 500")
		letRecover()
		b.permitted("").Done(origin.Answered, "")
		a.permitted("")
		assert.Equal(t, origin.Closed, a.Breakers()[api])
	})
}

func TestWorkersSharePausesByCredential(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		a, b := newWorker(t, connect(), -24*time.Hour, "", origin.Limits{}), newWorker(t, connect(), 24*time.Hour, "", origin.Limits{})
		ci := origin.Caller{Origin: api, Credential: "ci"}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		a.Pause(ended, ci, a.clock.Now(), time.Hour, "Retry-After")
		a.Pause(t.Context(), ci, a.clock.Now(), time.Second, "RateLimit-Reset")
		held := b.refused("ci")
		assert.Equal(t, time.Hour, held.Pause.Round(time.Hour))
		assert.Contains(t, held.PauseBy, "Retry-After")
		b.permitted("")
	})
}

func TestARowAsItIsStoredStillOpens(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		db := connect()
		w := newWorker(t, db, 0, "1/h", origin.Limits{Failures: 2, Recovery: time.Hour})
		w.permitted("")
		const later = `"2200-01-01T00:00:00Z"`
		for row, want := range map[string]string{
			`{"queue": {"reservations": {"taken": 1, "at": ` + later + `}}}`:            "rate limit",
			`{"queue": {"sends": {"taken": 1, "at": ` + later + `}}}`:                   "rate limit",
			`{"breaker": {"failures": 2, "cause": "HTTP 503", "since": ` + later + `}}`: "HTTP 503",
			`{"pauses": {"": {"by": "Retry-After", "until": ` + later + `}}}`:           "Retry-After",
			`{"pauses": `: "damaged",
		} {
			require.NoError(t, db.Write(t.Context(), func(tx *database.Tx) error { return tx.Exec(`UPDATE pollkeeper_origins SET state = $1`, row) }))
			held := w.refused("")
			assert.Contains(t, held.Cause+held.PauseBy, want)
		}
	})
}
