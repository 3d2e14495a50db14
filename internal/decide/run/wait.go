package run

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const resultTooLarge = "the result is over the limit of 32 MiB after decompression; set result_sink to stream it to a sink"

// Wait is the Poller of a wait.
type Wait struct {
	Spec    spec.Wait // with defaults
	machine *wait.Machine
	rules   spec.Wait // the part of the written spec that activities need
	next    wait.Task
}

// NewWait returns a poller that steps the given machine.
func NewWait(written spec.Wait, machine *wait.Machine) *Wait {
	w := &Wait{machine: machine}
	w.Adopt(written)
	return w
}

// Adopt puts a spec into effect.
func (w *Wait) Adopt(written spec.Wait) {
	w.Spec, w.rules = written.WithDefaults(), written
	w.rules.Meta, w.rules.Submit, w.rules.Abandon = spec.Meta{}, nil, nil
}

// Kind implements Poller.
func (*Wait) Kind() spec.Kind { return spec.KindWait }

// Endpoint implements Poller.
func (w *Wait) Endpoint() *spec.Endpoint { return &w.Spec.Endpoint }

// Next implements Poller.
func (w *Wait) Next(spend *meter.Meter, now time.Time) {
	w.next = w.machine.Task(&w.Spec, now).NearDeadline(&w.Spec, spend, now)
}

// Request implements Poller.
func (w *Wait) Request() (source.Request, *source.Error) {
	gzipped := w.Spec.Compression == spec.CompressionGzip
	if w.next.Phase == wait.PhaseResult { // the spec's method and rules apply to the job, not to its result
		request := w.next.Get(w.Endpoint())
		request.Gzip = gzipped
		return request, nil
	}
	request, err := w.next.Poll(w.Endpoint(), w.Spec.Page)
	request.Validators, request.Unfollowed, request.Need = w.next.Validators, namedStatuses(w.Endpoint()), w.need
	request.Gzip = gzipped && w.Spec.Result == ""
	return request, err
}

// need says how much the wait's rules depend on the body that comes with a status.
func (w *Wait) need(status int) source.Need {
	s, need := &w.Spec, needOf(w.Endpoint(), status)
	action := s.Statuses[status]
	observed := action == spec.ActionPending || action == spec.ActionSuccess || action == spec.ActionFailure
	switch {
	case !wait.NeedsBody(s):
		return source.Unneeded
	case need == source.Required && s.State == "" && s.Classify == "" && s.Result == "" && s.Items == "":
		return source.Optional // the status alone decides
	case need == source.Unneeded && (observed || s.State == ""):
		return source.Wanted // for detail, progress and output
	}
	return need
}

// Sink implements Poller.
func (w *Wait) Sink() (string, bool) {
	return w.Spec.ResultSink, w.Spec.ResultSink != "" && w.next.Phase == wait.PhaseResult
}

// Read implements Poller.
func (w *Wait) Read(raw source.Response, now time.Time) (reply Reply) {
	reply.Attempt, reply.Reading = wait.Read(&w.Spec, w.next, raw, now)
	return reply.sentAs(w.position)
}

// ReadError implements Poller. To a health check, a network error is an answer: the service is not up yet.
func (w *Wait) ReadError(err *source.Error) Reply {
	reply := Reply{Attempt: response.Failure(err)}
	switch {
	case w.next.Phase == wait.PhaseResult && err.Kind == source.BodyTooLarge:
		reply.Cause = resultTooLarge
	case w.Spec.Gone && err.Absent:
		reply.Result, reply.Reading = meter.Answered, &wait.Reading{Class: spec.ClassSuccess, State: "connection refused", Gone: true}
	case w.next.Phase == wait.PhasePoll && err.Kind == source.Network && w.Spec.State == "":
		reply.Result, reply.Reading = meter.Answered, &wait.Reading{Class: spec.ClassPending, State: "unreachable", Why: reply.Cause}
	}
	return reply.sentAs(w.position)
}

func (w *Wait) position() string {
	if w.next.Phase == wait.PhaseResult {
		return ""
	}
	return w.next.Describe(w.Spec.Page, spec.Since{}, w.next.Walk.Loops.Pages)
}

// Step implements Poller.
func (w *Wait) Step(spend *meter.Meter, reply Reply, now time.Time) Result {
	take := w.machine.Step
	if reply.Release1 {
		take = w.machine.StepAsRelease1
	}
	step := take(&w.Spec, spend, reply.Attempt, reply.Reading, now)
	return Result{Entry: step.Entry, Transition: step.Transition}
}

// Task implements Poller.
func (w *Wait) Task() Task { return Task{Wait: &WaitTask{Spec: w.rules, Request: w.next.ForHistory()}} }

// Snapshot implements Poller.
func (w *Wait) Snapshot() Snapshot { return Snapshot{State: w.State(), Wait: &w.rules} }

// Restore implements Poller.
func (w *Wait) Restore(state State) { *w.machine = *state.Machine }

// LongestShift implements Poller.
func (*Wait) LongestShift() time.Duration { return 0 }

// State implements Poller.
func (w *Wait) State() State { return State{Machine: new(*w.machine)} }

// Observe implements Poller.
func (w *Wait) Observe() (*spec.Observation, *spec.Feed) { return w.machine.Observation(), nil }
