package e2e

import (
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// together runs subtests all at once, whatever -parallel says. They spend their time waiting.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

// dial returns a client that logs nothing, and is closed when the test ends.
func dial(t *testing.T, options client.Options) client.Client {
	t.Helper()
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	temporal, err := client.Dial(options)
	require.NoError(t, err)
	t.Cleanup(temporal.Close)
	return temporal
}

// switched answers with one reply until it is told to change to the other.
func switched(before, after http.HandlerFunc) (reply http.HandlerFunc, change func()) {
	var changed atomic.Bool
	return func(w http.ResponseWriter, r *http.Request) {
		if changed.Load() {
			after(w, r)
		} else {
			before(w, r)
		}
	}, func() { changed.Store(true) }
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
	options.Plugins, options.DeadlockDetectionTimeout = []worker.Plugin{pollkeeper.Plugin(config)}, patience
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

func (s shiftStage) describe(id string) *workflowservice.DescribeWorkflowExecutionResponse {
	described, err := s.temporal.DescribeWorkflowExecution(s.ctx, id, "")
	assert.NoError(s.t, err)
	return described
}

func (s shiftStage) runningShift(id string) *workflow.PendingActivityInfo {
	for _, a := range s.describe(id).GetPendingActivities() {
		if a.GetActivityType().GetName() == wire.ShiftActivity && a.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			return a
		}
	}
	return nil
}

func (s shiftStage) inShift(id string) bool { return s.runningShift(id) != nil }

// rosterOf returns the ID of the roster that a run's shift is on, or "".
func (s shiftStage) rosterOf(id string) string {
	return wire.RosterOf(s.runningShift(id).GetActivityId())
}

// quietWait starts a wait on a job that never ends, and returns once it is in a shift.
func (s shiftStage) quietWait() (id string, job *api) {
	s.t.Helper()
	job = newAPI(s.t, state("running"))
	id = s.start(jobWait(job.url))
	s.awaitShift(id, job)
	return id, job
}

// slowWatch starts a watch of an unchanging list, and returns once its second poll has led to a shift.
func (s shiftStage) slowWatch(every time.Duration) (id string, list *api) {
	s.t.Helper()
	first, _ := s.quietWait() // a run that finds the roster still starting would not ask again until its next poll
	s.cancel(first)
	list = newAPI(s.t, listing("a"))
	watch := listWatch(list.url)
	watch.Poll.Every = spec.Duration(every)
	id = s.start(watch)
	s.until(id, observed)
	s.pollNow(id, 2)
	s.eventually("a shift", func() bool { return s.inShift(id) })
	return id, list
}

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
		"a graceful stop hands the tally back":               testGracefulStop,
		"a crash is charged by time":                         testCrash("done", 2000, 0),
		"a crash leaves the budget whole":                    testCrash("running", 50, 4),
		"a worker that is cut off":                           testCutOff(noCodec),
		"a worker with a codec that is cut off":              testCutOff(dataCodec),
		"a worker with a codec for failures that is cut off": testCutOff(failureCodec),
		"a terminated run stops polling":                     testTerminated,
		"max_shifts":                                         testFullWorker(1),
		"max_shifts of -1":                                   testFullWorker(-1),
		"shifts hold no slot":                                testNoSlot,
		"a walk of unchanged pages is quiet":                 testQuietWalk,
		"an update to once ends a quiet watch":               testUpdateToOnce,
		"a roster ends with the last worker":                 testRosterEnds(false),
		"a roster ends while another worker goes on":         testRosterEnds(true),
	}
	for _, kind := range []spec.Kind{spec.KindWait, spec.KindWatch} {
		for _, audit := range []bool{false, true} {
			tests[fmt.Sprintf("a %s's history with audit %t", kind, audit)] = testHistory(kind, audit)
		}
	}
	together(t, tests)
}

func testHistory(kind spec.Kind, audit bool) func(*testing.T) {
	return func(t *testing.T) {
		s := newShiftStage(t, shared.temporal)
		s.serve(pollkeeper.Config{}, worker.Options{})
		s.quietWait() // with the roster running, a run gets a place as soon as it asks
		reply, finish := switched(body(`{"status": "running", "items": [{"id": "a"}]}`), body(`{"status": "done", "items": [{"id": "a"}, {"id": "b"}]}`))
		job := newAPI(t, reply)
		wait, watch := jobWait(job.url), listWatch(job.url)
		wait.Poll.Audit, watch.Poll.Audit = audit, audit
		watch.Advice = spec.AdviceRules{Items: 1, EmptyPolls: 10_000, HandOff: true}

		id := s.start(map[spec.Kind]spec.Spec{spec.KindWait: wait, spec.KindWatch: watch}[kind])
		s.morePolls(job, 20)
		finish()
		receipt := s.result(id)

		polls := job.requests()
		assertExact(t, receipt.Spent, job)
		if kind == spec.KindWait {
			assert.Equal(t, []string{"running", "done"}, statesOf(receipt.Transitions))
		} else {
			assert.Equal(t, spec.Feed{Pending: 2, Duplicates: polls - 1, EmptyPolls: polls - 2, LastCompletePoll: receipt.Feed.LastCompletePoll}, *receipt.Feed)
		}
		counts := []int{s.scheduled(id, wire.PollActivity), s.scheduled(id, wire.ReserveActivity), s.scheduled(id, wire.ShiftActivity)}
		if audit {
			assert.Equal(t, []int{polls, 0, 0}, counts)
		} else {
			assert.Equal(t, []int{2, 1, 1}, counts)
			assert.Less(t, len(s.history(id)), 55)
		}
		s.replayRuns(id)
	}
}

// threePages is a list whose last page is that reply.
func threePages(last http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Query().Get("after") {
		case "":
			w.Header().Set("Link", `<?after=a>; rel="next"`)
			listing("a")(w, r)
		case "a":
			w.Header().Set("Link", `<?after=b>; rel="next"`)
			listing("b")(w, r)
		default:
			last(w, r)
		}
	}
}

func testQuietWalk(t *testing.T) {
	const pages = 3
	last, add := switched(listing("c"), listing("c", "d"))
	s, list := newShiftStage(t, shared.temporal), newAPI(t, threePages(last))
	s.serve(pollkeeper.Config{}, worker.Options{})
	watch := listWatch(list.url)
	watch.Advice.EmptyPolls = 10_000
	id := s.start(watch)
	assertQuiet := func() {
		s.awaitShift(id, list)
		before := len(s.history(id))
		s.morePolls(list, 10*pages)
		assert.Len(t, s.history(id), before, "ten walks write no history")
	}

	assertQuiet()
	add()
	s.until(id, func(status spec.Status) bool { return status.Feed.Pending > pages })
	assertQuiet()

	assert.Equal(t, []string{"a", "b", "c", "d"}, keysOf(s.inbox(id)))
	spent := s.cancel(id).Spent
	assert.True(t, spent.Exact)
	assert.Equal(t, list.requests(), spent.Requests)
	assert.Equal(t, (spent.Requests+pages-1)/pages, spent.Polls)
	s.replayRuns(id)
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

func testRosterEnds(anotherWorker bool) func(*testing.T) {
	return func(t *testing.T) {
		s := newShiftStage(t, shared.temporal)
		stop := s.serve(pollkeeper.Config{}, worker.Options{})
		id, _ := s.quietWait()
		internal := []string{s.rosterOf(id), wire.CountsID(s.rosterOf(id))}
		for _, name := range append([]string{id}, internal...) {
			s.eventually("Temporal lists "+name, func() bool {
				found, err := s.temporal.ListWorkflow(s.ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowId = '" + name + "'"})
				return err == nil && len(found.GetExecutions()) == 1
			})
		}
		listed, err := s.List(s.ctx, pollkeeper.ListOptions{IncludeEnded: true})
		require.NoError(t, err)
		var ids []string
		for _, run := range listed {
			ids = append(ids, run.ID)
		}
		assert.Contains(t, ids, id)

		if anotherWorker {
			s.serve(pollkeeper.Config{}, worker.Options{})
		}
		stop()

		for _, name := range internal {
			assert.NotContains(t, ids, name)
			s.eventually("the end of "+name, func() bool { return s.describe(name).GetWorkflowExecutionInfo().GetCloseTime() != nil })
		}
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
