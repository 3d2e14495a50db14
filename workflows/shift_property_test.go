package workflows_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"pgregory.net/rapid"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/shift"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// shiftClock moves the suite's clock on by the time that each shift took, as a server's would move.
type shiftClock struct {
	interceptor.WorkerInterceptorBase
	absorbed int // quiet polls that shifts made
}

type shiftInbound struct {
	interceptor.WorkflowInboundInterceptorBase
	clock *shiftClock
}

type shiftOutbound struct {
	interceptor.WorkflowOutboundInterceptorBase
	clock *shiftClock
}

func (c *shiftClock) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &shiftInbound{interceptor.WorkflowInboundInterceptorBase{Next: next}, c}
}

func (i *shiftInbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return i.Next.Init(&shiftOutbound{interceptor.WorkflowOutboundInterceptorBase{Next: next}, i.clock})
}

func (o *shiftOutbound) ExecuteActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	running := o.Next.ExecuteActivity(ctx, name, args...)
	if name != wire.ShiftActivity {
		return running
	}
	began, wall := workflow.Now(ctx), time.Now()
	future, settable := workflow.NewFuture(ctx)
	workflow.Go(ctx, func(ctx workflow.Context) {
		var result wire.ShiftResult
		if running.Get(ctx, &result) == nil {
			o.clock.absorbed += result.Meter.Polls - args[0].(wire.ShiftInput).Meter.Polls
		}
		_ = workflow.Sleep(ctx, max(began.Add(time.Since(wall)).Sub(workflow.Now(ctx)), 0)) // nothing here cancels
		settable.Chain(running)
	})
	return future
}

// testWorker runs the loop of a shift without a roster, which needs a server.
type testWorker struct {
	api   source.Source
	ahead time.Duration // of the bubble's clock
}

func (w testWorker) Now() time.Time     { return time.Now().Add(w.ahead).UTC() }
func (testWorker) Report(wire.Progress) {}

func (w testWorker) Await(until time.Time) (time.Time, bool) {
	time.Sleep(until.Sub(w.Now()))
	return w.Now(), true
}

func (w testWorker) Try(p run.Poller, _ *meter.Meter) run.Reply {
	request, _ := p.Request()
	got, err := w.api.Do(context.Background(), request)
	if err != nil {
		return p.ReadError(err)
	}
	reply, pause := p.Read(got, w.Now()), response.Pause(got, time.Now())
	reply.Pause, reply.PauseBy = pause.For, pause.Source
	return reply
}

// allowShifts has the suite pass for a server, on which every run gets a place.
func (h *harness) allowShifts() {
	place := &wire.Place{Queue: "default-test-taskqueue", Until: epoch.AddDate(1, 0, 0)}
	h.env.SetCurrentHistoryLength(1)
	h.env.OnActivity(wire.ReserveActivity, mock.Anything, mock.Anything).Return(wire.ReserveResult{Place: place}, nil)
	h.env.OnActivity(wire.ShiftActivity, mock.Anything, mock.Anything).Return(func(_ context.Context, in wire.ShiftInput) (wire.ShiftResult, error) {
		result := *shift.Poll(&in, testWorker{fetch.New(fetch.Options{Transport: h}), time.Until(h.env.Now())})
		result.Place = place
		return result, nil
	})
}

// story is all that a run showed to its user and to the API, times aside.
type story struct {
	Receipt, Events string
	Requests        []string
}

var timestamps = regexp.MustCompile(`2100-[\d-]+T[\d:.]+Z`)

// tell runs a spec in a bubble, where a shift's sleeps take no real time. It also counts the polls that shifts absorbed.
func tell(t *testing.T, kind spec.Kind, text string, api func(request) reply) (told story, absorbed int) {
	synctest.Test(t, func(t *testing.T) {
		parsed, err := spec.ParseAs(kind, []byte(text))
		require.NoError(t, err)
		input, err := spec.Encode(parsed)
		require.NoError(t, err)

		h, clock := newHarness(t, api), &shiftClock{}
		sink := h.consume(func(int) bool { return false })
		h.prepare(epoch)
		h.allowShifts()
		h.env.SetTestTimeout(24 * time.Hour).SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{clock}})
		h.env.ExecuteWorkflow(wire.WorkflowOf(kind), json.RawMessage(input))
		var receipt spec.Receipt
		require.NoError(t, h.env.GetWorkflowResult(&receipt))
		if kind == spec.KindWatch {
			sink.taken = append(sink.taken, h.inbox()...)
		}

		receipt.Spent.Time, receipt.Checkpoint = 0, "" // a checkpoint packs times
		timeless := func(value any) string {
			encoded, err := json.MarshalIndent(value, "", " ")
			require.NoError(t, err)
			return timestamps.ReplaceAllString(string(encoded), "TIME")
		}
		told, absorbed = story{Receipt: timeless(receipt), Events: timeless(sink.taken)}, clock.absorbed
		for _, r := range h.requests {
			told.Requests = append(told.Requests, r.URL.String()+" "+r.Header.Get("If-None-Match"))
		}
	})
	return told, absorbed
}

// checkShiftsChangeNothing plays stretches of replies to each of some specs, with poll.audit and without.
func checkShiftsChangeNothing(t *testing.T, kind spec.Kind, head string, options [][]string, timeRules []string, replies []reply, serve func(...reply) func(request) reply) {
	seedRapid(t)
	// The compressor makes its channels on first use, and one made in a bubble works nowhere else.
	newHarness(t, script(listing("a"))).run(spec.KindWatch, eachMinute+"once: true")

	var cases, shifted int
	rapid.Check(t, func(r *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(r, "option") }
		source := head
		for _, choices := range options {
			source += pick(choices...) + "\n"
		}
		budgets, poll := []string{"budget: {polls: %d}", "budget: {requests: %d}", "cost: 0.1\nbudget: {cost: %de-1}"}, "jitter: 0.1"
		if rapid.Bool().Draw(r, "timed") {
			// Rules on time need both runs to keep one schedule, so no gap is rounded and no backoff is left to the suite's retries.
			source += pick(timeRules...) + "\n" + pick("retry: {attempts: 1}", "retry: {initial: 12s, max: 12s, jitter: 0.05}") + "\n"
			budgets, poll = append(budgets, "budget: {time: %d500ms}"), "jitter: 0"+pick("", ", growth: 1.5, max: 4s", ", refresh: 4500ms")
		}
		source += fmt.Sprintf(pick(budgets...), 61-rapid.IntRange(1, 50).Draw(r, "less")) + "\npoll: {every: 1s, " + poll
		var played []reply
		for range rapid.IntRange(2, 8).Draw(r, "stretches") {
			next := rapid.SampledFrom(replies).Draw(r, "reply")
			played = append(played, slices.Repeat([]reply{next}, 9-rapid.IntRange(1, 8).Draw(r, "shorter"))...)
		}
		played = append(played, replies[0])

		audited, none := tell(t, kind, source+", audit: true}", serve(played...))
		plain, absorbed := tell(t, kind, source+"}", serve(played...))
		require.Zero(r, none)
		require.Equal(r, audited, plain)
		cases, shifted = cases+1, shifted+min(absorbed, 1)
	})
	t.Logf("shifts polled in %d of %d cases", shifted, cases)
	require.Greater(t, shifted, cases/2)
}

func TestShiftsChangeNoWaitsReceipt(t *testing.T) {
	checkShiftsChangeNothing(t, spec.KindWait, jobSpec+"progress: .p\noutput: .\nnot_found_for: 1h\n", [][]string{
		{"", "confirmations: 3"},
	}, []string{"", "stall_after: 6500ms", "unknown_for: 3500ms"}, []reply{
		running, queued, running.with("ETag", "r"), {status: 304}, {body: `{"s": "running", "p": 1}`}, {body: `{"s": "running", "p": 2}`},
		unavailable, reset, running.with("Retry-After", "1"), running.with("Retry-After", "3"), reply{status: 429}.with("Retry-After", "2"),
		job("odd"), notFound, done, failed, {status: 403},
	}, script)
}

func TestShiftsChangeNoWatchsReceiptOrEvents(t *testing.T) {
	checkShiftsChangeNothing(t, spec.KindWatch, feedHead, [][]string{
		{"", toSink},
		{"", "page: {resume: $headers.next, param: after}", "version: .v", "order: newest_first", "updated: .t"},
		{"", "advice: {empty_polls: 5}", "advice: {empty_polls: 12, hand_off: true}", "advice: {items: 3}"},
	}, []string{"", "unhealthy: {silent_for: 5500ms}"}, []reply{
		listing("a"), listing("a").with("ETag", "a"), listing("a", "b").with("Next", "b"), listing().with("Next", "y"), listing().with("Next", "z"),
		listing("c", "b", "a").with("ETag", "c"), {status: 304}, listing("b", "a"),
		{body: `[{"id": "a", "v": 2, "t": 1700000000}]`}, {body: `[{"id": "a", "v": 3, "t": 1700000900}, {"id": "d"}]`},
		{body: `[{"id": "a", "t": "soon"}]`}, {body: `[{"id": "a"}, {"name": "keyless"}]`},
		unavailable, reset, listing("a").with("Retry-After", "3"), listing("e").with("Link", `<?page=2>; rel="next"`), {status: 403},
	}, script)
}

// lastOfThree serves two pages that never change, and plays the replies on the third.
func lastOfThree(first, second reply) func(...reply) func(request) reply {
	return func(replies ...reply) func(request) reply {
		played := 0
		return func(r request) reply {
			switch r.URL.Query().Get("after") {
			case "":
				return first.with("Link", `<?after=x>; rel="next"`)
			case "x":
				if tag := second.headers["ETag"]; tag != "" && r.Header.Get("If-None-Match") == tag {
					return reply{status: 304}
				}
				return second.with("Link", `<?after=y>; rel="next"`)
			}
			played++
			return replies[min(played, len(replies))-1]
		}
	}
}

func TestShiftsChangeNothingInAWatchOfSeveralPages(t *testing.T) {
	checkShiftsChangeNothing(t, spec.KindWatch, feedHead, [][]string{{"", toSink}, {"", "version: .v", "dedup: {window: 3s}"}}, []string{""}, []reply{
		listing("c"), listing("c").with("ETag", "c"), listing("c", "d"), listing("d"), listing(), listing("a"), {body: `[{"id": "c", "v": 2}]`}, unavailable, {status: 410},
	}, lastOfThree(listing("a"), listing("b").with("ETag", "b")))
}

func TestShiftsChangeNothingInAWaitOfSeveralPages(t *testing.T) {
	head := "url: https://api.example.com/checks\nitems: .\nstate: 'map(.s) | max'\nsuccess: [done]\nfailure: [wrong]\npending: [running, queued]\n"
	checks := func(state string) reply { return reply{body: `[{"s": "` + state + `"}]`} }
	checkShiftsChangeNothing(t, spec.KindWait, head, [][]string{{"", "confirmations: 2"}}, []string{"", "stall_after: 6500ms"}, []reply{
		checks("running"), checks("running").with("ETag", "r"), checks("queued"), unavailable, {status: 410}, checks("done"), checks("wrong"),
	}, lastOfThree(checks("cloned"), checks("built")))
}
