package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// together runs subtests all at once, whatever -parallel says. They spend their time waiting for heartbeats.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

// shiftStage is a stage on any server, whose workers a test may size and stop.
type shiftStage struct {
	*stage
	temporal client.Client
}

func newShiftStage(t *testing.T, temporal client.Client) shiftStage {
	s := newStage(t)
	s.Client = pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{TaskQueue: s.queue})
	return shiftStage{s, temporal}
}

func (s shiftStage) serve(config pollkeeper.Config, options worker.Options, register ...func(worker.Worker)) (stop func()) {
	options.Plugins = []worker.Plugin{pollkeeper.Plugin(config)}
	w := worker.New(s.temporal, s.queue, options)
	for _, add := range register {
		add(w)
	}
	require.NoError(s.t, w.Start())
	stop = sync.OnceFunc(w.Stop)
	s.t.Cleanup(stop)
	return stop
}

func (s shiftStage) eventually(what string, holds func() bool) {
	s.t.Helper()
	require.Eventually(s.t, holds, patience, 50*time.Millisecond, what)
}

func (s shiftStage) morePolls(of *api, more int) {
	s.t.Helper()
	want := of.requests() + more
	s.eventually("more requests", func() bool { return of.requests() >= want })
}

func (s shiftStage) runningShift(id string) *workflow.PendingActivityInfo {
	described, err := s.temporal.DescribeWorkflowExecution(s.ctx, id, "")
	assert.NoError(s.t, err)
	for _, a := range described.GetPendingActivities() {
		if a.GetActivityType().GetName() == wire.ShiftActivity && a.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			return a
		}
	}
	return nil
}

func (s shiftStage) inShift(id string) bool { return s.runningShift(id) != nil }

// awaitShift returns once a shift has polls that the workflow has not heard of.
func (s shiftStage) awaitShift(id string, of *api) {
	s.t.Helper()
	s.eventually("a shift", func() bool { return s.inShift(id) })
	s.morePolls(of, 2)
}

func (s *stage) scheduled(id, activity string) (count int) {
	for _, event := range s.history(id) {
		if event.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName() == activity {
			count++
		}
	}
	return count
}

func assertExact(t *testing.T, spent spec.Spent, of *api) {
	t.Helper()
	assert.Equal(t, spec.Spent{Time: spent.Time, Polls: of.requests(), Requests: of.requests(), Exact: true}, spent)
}

func TestShifts(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){
		"a graceful stop hands the tally back": testGracefulStop,
		"a crash is charged half at most":      testCrash("done", 0),
		"a crash leaves the budget whole":      testCrash("running", 4),
		"max_shifts":                           testFullWorker(pollkeeper.Config{MaxShifts: 1}, 0, 1),
		"three quarters of the slots":          testFullWorker(pollkeeper.Config{}, 3, 2),
		"a worker's only slot":                 testFullWorker(pollkeeper.Config{}, 1, 0),
		"an update to once ends a quiet watch": testUpdateToOnce,
	}
	for _, audit := range []bool{false, true} {
		tests[fmt.Sprint("a wait's history with audit ", audit)] = testHistory(spec.KindWait, audit)
		tests[fmt.Sprint("a watch's history with audit ", audit)] = testHistory(spec.KindWatch, audit)
	}
	together(t, tests)
}

func testHistory(kind spec.Kind, audit bool) func(*testing.T) {
	const polls = 30
	return func(t *testing.T) {
		s := newStage(t).withWorker(pollkeeper.Config{})
		job := newAPI(t, append(slices.Repeat([]http.HandlerFunc{body(`{"status": "running", "items": [{"id": "a"}]}`)}, polls-1),
			body(`{"status": "done", "items": [{"id": "a"}, {"id": "b"}]}`))...)
		wait, watch := jobWait(job.url), listWatch(job.url)
		wait.Poll.Audit, watch.Poll.Audit = audit, audit
		watch.Advice = spec.AdviceRules{Items: 1, HandOff: true}

		receipt := s.result(s.start(map[spec.Kind]spec.Spec{spec.KindWait: wait, spec.KindWatch: watch}[kind]))

		require.Equal(t, polls, job.requests())
		assertExact(t, receipt.Spent, job)
		if kind == spec.KindWait {
			assert.Equal(t, []string{"running", "done"}, statesOf(receipt.Transitions))
		} else {
			assert.Equal(t, spec.Feed{Pending: 2, Duplicates: polls - 1, EmptyPolls: polls - 2, LastCompletePoll: receipt.Feed.LastCompletePoll}, *receipt.Feed)
		}
		counts := []int{s.scheduled(receipt.ID, wire.PollActivity), s.scheduled(receipt.ID, wire.ShiftActivity)}
		if audit {
			assert.Equal(t, []int{polls, 0}, counts)
		} else {
			assert.Equal(t, []int{2, 1}, counts)
			assert.Less(t, len(s.history(receipt.ID)), 45)
		}
		s.replayRuns(receipt.ID)
	}
}

func testGracefulStop(t *testing.T) {
	s, job := newShiftStage(t, shared.temporal), newAPI(t, state("running"))
	stop := s.serve(pollkeeper.Config{}, worker.Options{})
	id := s.start(jobWait(job.url))
	s.awaitShift(id, job)

	stop()
	assert.False(t, s.inShift(id), "the shift has reported")
	s.serve(pollkeeper.Config{}, worker.Options{})
	s.awaitShift(id, job)

	assertExact(t, s.cancel(id).Spent, job)
	s.replayRuns(id)
}

func testCrash(afterwards string, exit int) func(*testing.T) {
	const budget, beforeShift, beforeCrash = 26, 2, 6
	return func(t *testing.T) {
		gate, running := newGate(), state("running")
		job := newAPI(t, append(slices.Repeat([]http.HandlerFunc{running}, beforeCrash-1), gate.before(running), state(afterwards))...)
		wait := jobWait(job.url)
		wait.Budget.Requests = budget
		args := []string{"run", specFile(t, wait), "--state", filepath.Join(t.TempDir(), "state"), "--json"}
		first := launch(t, args...)
		receive(t, gate.reached)
		first.signal(os.Kill).exits(-1)

		spent := launch(t, args...).exits(exit).receipt().Spent

		assert.False(t, spent.Exact)
		assertCovers(t, spent, job.requests(), budget)
		charged := spent.Requests - beforeShift - (job.requests() - beforeCrash)
		assert.Equal(t, (budget-beforeShift)/2, charged, "the lost shift's allowance")
	}
}

func testUpdateToOnce(t *testing.T) {
	s, list := newShiftStage(t, shared.temporal), newAPI(t, body(`{"items": []}`))
	s.serve(pollkeeper.Config{}, worker.Options{})
	id := s.start(listWatch(list.url))
	s.awaitShift(id, list)

	status, err := s.Patch(s.ctx, id, []byte(`{"once": true}`))
	require.NoError(t, err)

	receipt := s.result(id)
	requireEnding(t, receipt, spec.Satisfied, spec.ReasonComplete)
	assert.LessOrEqual(t, receipt.Spent.Polls, status.Spent.Polls+1)
}
