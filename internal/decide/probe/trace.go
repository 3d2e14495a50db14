package probe

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// MaxPolls is the most polls that one probe makes.
	MaxPolls = 100
	// maxPollRequests keeps a probe of a long list from spending an API's quota.
	maxPollRequests = 50
	// A person waits for a probe, so a longer interval is cut to maxGap. A server's pause is never cut: over maxPause it ends the probe.
	maxGap, maxPause = 2 * time.Second, 2 * time.Minute
)

// Trace makes whole polls as a new run would, but keeps their events to itself and repeats no request that failed.
type Trace struct {
	Polls   int
	Verbose bool // the report has each request and reply
	Get     Get
	Now     func() time.Time
	// Sleep waits before a request. PacedBy is the header with which the server asked for that, if it did. An error stops the probe.
	Sleep func(d time.Duration, pacedBy string) error
}

// Poll is what one poll of a trace did.
type Poll struct {
	Requests  int               `json:"requests"`
	Exchanges []Exchange        `json:"exchanges,omitempty"`
	Wait      *spec.Observation `json:"wait,omitempty"`
	Why       string            `json:"why,omitempty"` // what explains a wait's class, where its state does not
	Watch     *Found            `json:"watch,omitempty"`
	// Stopped says why no request follows, unless that is only because all the polls are made.
	Stopped string `json:"stopped,omitempty"`
}

// Try is the function Try with the polls added to its report. Their first request serves both.
func (t Trace) Try(s spec.Spec) (Report, error) {
	if group, ok := s.(spec.Group); ok {
		return tryGroup(group, t.Try)
	}
	if w, ok := s.(spec.Wait); ok && needsSubmitReply(w) {
		return Try(s, t.Get)
	}
	tr := &tracer{Trace: t, subject: subjectOf(s), spend: meter.Meter{StartedAt: t.Now()}}
	polls, err := tr.polls()
	if err != nil {
		return Report{}, err
	}
	report := Report{Version: 1, Kind: s.Kind(), Warnings: []string{}}
	if tr.first != nil {
		report, err = Try(s, func(source.Request) (Result, error) { return *tr.first, nil })
	}
	report.Polls, report.Readable = polls, report.Readable && !tr.failed
	report.Warnings = slices.DeleteFunc(report.Warnings, func(warning string) bool { return warning == firstPageOnly })
	for _, warning := range tr.warnings {
		if !slices.Contains(report.Warnings, warning) {
			report.Warnings = append(report.Warnings, warning)
		}
	}
	return report, err
}

// tracer is the state of a trace of one wait or watch.
type tracer struct {
	Trace
	subject  subject
	spend    meter.Meter
	poll     Poll // the one under way
	first    *Result
	failed   bool
	warnings []string
}

func (t *tracer) polls() (polls []Poll, err error) {
	for len(polls) < t.Polls && t.poll.Stopped == "" {
		t.poll = Poll{}
		for open := true; open && t.poll.Stopped == ""; open = t.spend.InPoll {
			if err := t.advance(); err != nil {
				return nil, err
			}
		}
		if err := t.subject.sumUp(&t.poll); err != nil {
			return nil, err
		}
		t.failed = t.failed || t.poll.Wait != nil && t.poll.Wait.Class == spec.ClassUnknown
		polls = append(polls, t.poll)
	}
	return polls, nil
}

// advance makes the next request when it is due, or says why there is to be none.
func (t *tracer) advance() error {
	if err := t.await(); err != nil || t.poll.Stopped != "" {
		return err
	}
	reply, err := t.subject.ask(&t.spend, t.Now(), t.send)
	if err != nil {
		return err
	}
	step := t.subject.Step(&t.spend, reply, t.Now())
	t.warnings = append(t.warnings, step.Warnings...)
	switch ending := step.Ending; {
	case ending != nil:
		t.failed = t.failed || ending.Outcome == spec.ObservationError
		t.poll.Stopped = fmt.Sprintf("a run would end as %s (%s)", ending.Outcome, ending.Reason)
		if ending.Cause != "" {
			t.poll.Stopped += ": " + ending.Cause
		}
	case step.Failure != nil:
		t.failed, t.poll.Stopped = true, "a run would try again after "+step.Failure.Cause
	case reply.Result != meter.Answered:
		t.poll.Stopped = "a run would wait and try again: " + reply.Cause
	default:
		t.poll.Stopped = t.subject.finished()
	}
	return nil
}

func (t *tracer) await() error {
	now := t.Now()
	_, ending := t.spend.Next(t.subject.Kind(), t.subject.Endpoint(), now)
	due, pacedBy := times.Earliest(cmp.Or(t.spend.Due, now), now.Add(maxGap)), ""
	if t.spend.PacedUntil.After(due) {
		due, pacedBy = t.spend.PacedUntil, t.spend.PacedBy
	}
	switch ending = cmp.Or(ending, t.spend.Overdue(t.subject.Endpoint(), due)); {
	case ending != nil:
		t.poll.Stopped = ending.Cause
	case t.poll.Requests >= maxPollRequests:
		t.poll.Stopped = fmt.Sprintf("a probe makes at most %d requests in one poll; a run would go on", maxPollRequests)
	case due.Sub(now) > maxPause:
		t.poll.Stopped = fmt.Sprintf("the server asks for a pause of %s (%s)", spec.Duration(due.Sub(now).Round(time.Second)), pacedBy)
	case due.After(now):
		return t.Sleep(due.Sub(now), pacedBy)
	}
	return nil
}

// send makes a request, and reads what comes of it.
func (t *tracer) send(r run.Requester) (reply run.Reply, err error) {
	request, fault := r.Request()
	result, began := Result{Failure: fault}, t.Now()
	if fault == nil {
		if result, err = t.Get(request); err != nil {
			return reply, err
		}
		if t.poll.Requests++; t.Verbose {
			t.poll.Exchanges = append(t.poll.Exchanges, exchangeOf(request, result, t.Now().Sub(began)))
		}
	}
	if t.first = cmp.Or(t.first, &result); result.Failure != nil {
		return r.ReadError(result.Failure), nil
	}
	reply, pause := r.Read(result.Response, t.Now()), response.Pause(result.Response, t.Now())
	reply.Pause, reply.PauseBy = pause.For, pause.Source
	if _, isPoll := r.(run.Poller); isPoll {
		t.subject.learn(result.Response)
	}
	return reply, nil
}
