package upgrade

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

// scenario plays a run whose ID is its name.
type scenario struct {
	name string
	play func(s *stage, api *fakeAPI, id string)
	// holds has, for each history that it leaves, patterns that some line of describe must match.
	holds map[string][]string
}

func scenarios() []scenario {
	return []scenario{
		{"wait-retries", playRetries, map[string][]string{"": {`TaskStarted attempt 3`, `TimerFired`, `"outcome":"target_failed"`}}},
		{"wait-shifts", playShifts, map[string][]string{"": {`Scheduled pollkeeper.Shift`, `ExecutionCompleted .*"requests":12,`}}},
		{"wait-steering", playSteering, map[string][]string{"": {
			`Accepted pause`, `Accepted poll-now`, `Accepted update`, `Accepted resume`, `Accepted hand-off`, `ActivityTaskCancelRequested`,
		}}},
		{"wait-preset", playPreset, map[string][]string{"": {`MarkerRecorded SideEffect .*conclusion`, `"class":"blocked"`}}},
		{"wait-result", playResult, map[string][]string{"": {`Scheduled pollkeeper.Poll .*/report`, `ExecutionCompleted .*"output":{"rows":3}`}}},
		{"wait-continued", playLongWait, map[string][]string{
			"": {`ContinuedAsNew`}, ".next": {`ExecutionStarted .*"paused":true`, `"outcome":"satisfied"`},
		}},
		{"watch-delivery", playDelivery, map[string][]string{"": {
			`Scheduled pollkeeper.Poll .*page=3`, `Scheduled pollkeeper.Deliver`, `TaskCompleted .*"refusal":.*503`, `ExecutionCompleted .*"delivered":6`,
		}}},
		{"watch-shifts", playQuietFeed, map[string][]string{"": {`Scheduled pollkeeper.Shift`, `CancelRequested`, `ExecutionCompleted .*"pending":2`}}},
		{"watch-wake", playWake, map[string][]string{"": {
			`MarkerRecorded SideEffect`, `TimerStarted "next poke"`, `Scheduled pollkeeper.Poke`, `Accepted push`, `Accepted ack`, `Accepted update`,
		}}},
		{"watch-continued", playLongWatch, map[string][]string{
			"": {`ContinuedAsNew`}, ".next": {`ExecutionStarted .*"checkpoint":"pk`, `Accepted ack`},
		}},
		{"wait-job", playJob, map[string][]string{"": {`Scheduled pollkeeper.Submit`, `Scheduled pollkeeper.Abandon`, `ExecutionCompleted .*"abandoned":true`}}},
		{"wait-check", playCheck, map[string][]string{"": {`Scheduled pollkeeper.Poll .*echo`, `"outcome":"satisfied"`}}},
		{"watch-expand", playExpand, map[string][]string{"": {`Scheduled pollkeeper.Poll .*POST`, `Scheduled pollkeeper.Expand`, `ExecutionCompleted .*"pending":2`}}},
		{"watch-rejected", playRejected, map[string][]string{"": {`Accepted skip`, `ExecutionCompleted .*"delivered":1,"rejected":1,"skipped":1`}}},
		{"watch-store", playStore, map[string][]string{"": {
			`Scheduled pollkeeper.Walk`, `Scheduled pollkeeper.Shift`, `Accepted push`, `Accepted ack`, `Accepted replay`, `ExecutionCompleted .*"pending":4`,
		}}},
		{"watch-moved", playMove, map[string][]string{
			"": {`Scheduled pollkeeper.Poll`, `ContinuedAsNew`}, ".next": {`MarkerRecorded LocalActivity`, `Scheduled pollkeeper.Deliver`},
		}},
		{"host", playHost, map[string][]string{
			"":      {`WorkflowExecutionSignaled`, `SignalExternalWorkflowExecutionInitiated`, `ExecutionCompleted .*"delivered":6`},
			".job":  {`SignalExternalWorkflowExecutionInitiated`},
			".feed": {`WorkflowExecutionSignaled`, `SignalExternalWorkflowExecutionInitiated`},
		}},
		{"group", playGroup, map[string][]string{
			"":      {`ChildWorkflowExecutionCompleted`, `RequestCancelExternalWorkflowExecutionInitiated`, `"members":`},
			".slow": {`WorkflowExecutionCancelRequested`, `"outcome":"cancelled"`},
		}},
	}
}

const (
	jobRules  = `url: "https://api.example.test/job", state: .status, success: [passed], failure: [failed]`
	feedRules = `url: "https://api.example.test/items", items: .`
)

func (s *stage) startWait(id, fields string) {
	s.t.Helper()
	s.start(s.parse(fmt.Sprintf("{kind: wait, id: %s, %s, %s}", id, jobRules, fields)))
}

func (s *stage) startWatch(id, fields string) {
	s.t.Helper()
	s.start(s.parse(fmt.Sprintf("{kind: watch, id: %s, %s, %s}", id, feedRules, fields)))
}

func playRetries(s *stage, api *fakeAPI, id string) {
	api.script("/job", unavailable, unavailable, job("running"), job("failed"))
	s.startWait(id, `poll: {every: 2s, audit: true}, retry: {initial: 100ms}`)
	s.ends(id, spec.TargetFailed)
}

func playShifts(s *stage, api *fakeAPI, id string) {
	s.startRoster(api)
	queued, running := job("queued"), job("running")
	api.script("/job", queued, queued, queued, queued, queued, running, running, running, running, running, running, job("passed"))
	s.startWait(id, `poll: {every: 100ms}, budget: {requests: 100}`)
	s.ends(id, spec.Satisfied)
}

func playSteering(s *stage, api *fakeAPI, id string) {
	s.startRoster(api)
	s.startWait(id, `poll: {every: 100ms}`)
	s.until(id, requested(5))
	s.steer(id, s.Pause)
	s.steer(id, s.PollNow)
	s.patch(id, `{"poll": {"every": "1m"}}`)
	s.steer(id, s.Resume)
	s.steer(id, s.HandOff)
	s.ends(id, spec.HandedOff)
}

func playPreset(s *stage, api *fakeAPI, id string) {
	api.script("/job", job("queued"), job("waiting"), body(`{"status": "completed", "conclusion": "success"}`))
	s.start(s.parse(`{kind: wait, id: ` + id + `, preset: github-run, url: "https://api.example.test/job", poll: {every: 100ms}}`))
	s.ends(id, spec.Satisfied)
}

func playResult(s *stage, api *fakeAPI, id string) {
	api.script("/job", job("running"), body(`{"status": "passed", "report": "/report"}`))
	api.script("/report", body(`{"rows": 3}`))
	s.startWait(id, `poll: {every: 100ms}, result: .report`)
	s.ends(id, spec.Satisfied)
}

// playLongWait continues as new because of its count of updates.
func playLongWait(s *stage, api *fakeAPI, id string) {
	const senders, updatesEach = 8, 127
	s.startWait(id, `poll: {every: 10m}`)
	s.until(id, requested(1))
	var sending sync.WaitGroup
	for range senders {
		sending.Go(func() {
			for range updatesEach {
				_, err := s.Pause(s.ctx, id)
				assert.NoError(s.t, err)
			}
		})
	}
	sending.Wait()
	api.script("/job", job("passed"))
	s.steer(id, s.PollNow)
	s.ends(id, spec.Satisfied)
}

func playDelivery(s *stage, api *fakeAPI, id string) {
	api.script("/hook", unavailable, body(""))
	s.startWatch(id, `once: true, retry: {initial: 500ms}, deliver: {webhook: "https://api.example.test/hook", batch: 2}`)
	s.ends(id, spec.Satisfied)
}

func playQuietFeed(s *stage, api *fakeAPI, id string) {
	s.startRoster(api)
	one := list(`{"id": 1}`)
	api.script("/items", one, one, one, one, one, one, list(`{"id": 1}`, `{"id": 2}`))
	s.startWatch(id, `poll: {every: 100ms}`)
	s.until(id, requested(12))
	s.cancel(id)
}

func playWake(s *stage, api *fakeAPI, id string) {
	poked := make(chan struct{})
	api.script("/poke", signalling(poked), body(""))
	clock := func(offset time.Duration) string { return time.Now().UTC().Add(offset).Format("15:04") }
	s.startWatch(id, fmt.Sprintf(`poll: {every: 10m}, wake: {webhook: "https://api.example.test/poke", quiet: {from: "%s", to: "%s"}}`,
		clock(-time.Hour), clock(time.Hour)))
	s.until(id, pending(6))
	s.push(id, `{"id": 7}`)
	s.patch(id, `{"wake": {"quiet": null}}`)
	s.await(poked)
	s.ack(id, 7)
	s.steer(id, s.HandOff)
	s.ends(id, spec.HandedOff)
}

// playLongWatch continues as new because of its history's size.
func playLongWatch(s *stage, _ *fakeAPI, id string) {
	const pushes = 6
	s.startWatch(id, `poll: {every: 10m}, select: "{id}"`)
	s.until(id, pending(6))
	for i := range pushes {
		s.push(id, fmt.Sprintf(`{"id": %d, "text": "%s"}`, 100+i, strings.Repeat("x", 900<<10)))
	}
	s.ack(id, 6+pushes)
	s.cancel(id)
}

func playGroup(s *stage, api *fakeAPI, id string) {
	api.script("/fast", job("running"), job("passed"))
	s.start(s.parse(fmt.Sprintf(`{kind: group, id: %s, need: any, budget: {time: 10m}, waits: {slow: {%s}, fast: {%s}}}`,
		id, jobRules, strings.Replace(jobRules, "/job", "/fast", 1))))
	s.ends(id, spec.Satisfied)
}

func playJob(s *stage, api *fakeAPI, id string) {
	api.script("/submit", unavailable, body(`{"job": "/job"}`))
	s.start(s.parse(`{kind: wait, id: ` + id + `, submit: {url: "https://api.example.test/submit", poll_url: .job, idempotency_header: Key},
  state: .status, success: [passed], abandon: {}, poll: {every: 100ms}, retry: {initial: 100ms}, budget: {requests: 6}}`))
	s.ends(id, spec.BudgetExhausted)
}

func playCheck(s *stage, _ *fakeAPI, id string) {
	s.start(s.parse(`{kind: wait, id: ` + id + `, check: echo, args: {status: passed}, state: .status, success: [passed]}`))
	s.ends(id, spec.Satisfied)
}

func playExpand(s *stage, api *fakeAPI, id string) {
	api.script("/items", list(`{"id": 1}`, `{"id": 2}`))
	api.script("/item/2", http.NotFound, job("running"))
	s.startWatch(id, `once: true, method: POST, read_only: true, body: "{from: $since, to: $until}", since: {window: 1h, max_age: 90m},
  retry: {initial: 100ms}, expand: {url: '"/item/\(.id)"'}`)
	s.ends(id, spec.Satisfied)
}

// playRejected has one event set aside, one delivered and one skipped.
func playRejected(s *stage, api *fakeAPI, id string) {
	api.script("/items", list(`{"id": 1}`, `{"id": 2}`, `{"id": 3}`))
	api.script("/hook", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnprocessableEntity) }, body(""), unavailable)
	s.startWatch(id, `once: true, retry: {initial: 100ms}, deliver: {webhook: "https://api.example.test/hook", body: .item, rejected: {after: 1, sink: nowhere}}`)
	s.until(id, func(status spec.Status) bool { return status.Refused != nil && status.Refused.Key == "3" })
	_, err := s.Skip(s.ctx, id, s.inbox(id)[0].ID)
	require.NoError(s.t, err)
	s.ends(id, spec.Satisfied)
}
