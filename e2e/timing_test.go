package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (s shiftStage) status(id string) spec.Status {
	status, err := s.Status(s.ctx, id)
	assert.NoError(s.t, err)
	return status
}

func TestStatusHasTimingAndDroppedItemsDuringAShift(t *testing.T) {
	t.Parallel()
	for _, stored := range []bool{false, true} {
		t.Run(fmt.Sprint("store=", stored), func(t *testing.T) {
			t.Parallel()
			s, list, config := newShiftStage(t, shared.temporal), newAPI(t, listing("a", "b", "c")), withSQLite(t)
			config.Origins = map[string]activities.Origin{list.url: {Rate: "2/s"}}
			s.serve(config, worker.Options{})
			watch := listWatch(list.url)
			watch.Store, watch.Select = stored, `select(.id == "a")`
			id := s.start(watch)
			s.awaitShift(id, list)

			shifts, before := s.scheduled(id, wire.ShiftActivity), s.status(id)
			s.eventually("more time held back", func() bool { return s.status(id).Timing.HeldFor > before.Timing.HeldFor })

			assert.Equal(t, shifts, s.scheduled(id, wire.ShiftActivity))
			assert.Positive(t, before.Timing.LastRequest)
			assert.Equal(t, 2, before.Feed.Dropped)
			assert.Equal(t, 2, s.cancel(id).Feed.Dropped)
		})
	}
}

func TestTheTimeHeldBackGrowsWhileARunSleeps(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	s.serve(pollkeeper.Config{}, worker.Options{})
	id := s.start(jobWait(newAPI(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}).url))
	first := s.until(id, func(status spec.Status) bool { return status.Timing.HeldFor > 0 })
	later := s.until(id, func(status spec.Status) bool { return status.Timing.HeldFor > first.Timing.HeldFor })
	assert.Less(t, later.Timing.HeldFor, later.Spent.Time)
	s.cancel(id)
}

func TestAnErrorBodyThatDiffersEndsNoShift(t *testing.T) {
	t.Parallel()
	s := newShiftStage(t, shared.temporal)
	s.serve(pollkeeper.Config{}, worker.Options{})
	service := newAPI(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Request-Id", rand.Text())
		http.Error(w, "starting "+rand.Text(), http.StatusServiceUnavailable)
	})
	id := s.start(spec.Wait{Endpoint: jobWait(service.url).Endpoint})
	s.awaitShift(id, service)
	shifts := s.scheduled(id, wire.ShiftActivity)
	s.morePolls(service, 10)
	require.Equal(t, shifts, s.scheduled(id, wire.ShiftActivity))
	assert.Contains(t, s.cancel(id).Message, "body: starting ")
}
