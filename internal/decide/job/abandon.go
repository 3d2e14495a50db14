package job

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// The last look and the abandon each give up after this much waiting between their requests, or after so many requests.
const (
	maxWaited   = time.Minute
	maxRequests = 100
)

// MustAbandon reports whether a wait that has this ending leaves behind a job that it is to stop.
func (s *State) MustAbandon(w *spec.Wait, m *wait.Machine, ending *outcome.Ending) bool {
	givenUp := ending.Outcome == spec.Cancelled || ending.Outcome == spec.BudgetExhausted
	return w.Abandon != nil && givenUp && !s.MustSubmit(w) && m.Phase != wait.PhaseResult
}

// LookIsOver reports whether the last look needs no further request after this one.
func LookIsOver(m *wait.Machine, a meter.Attempt) bool {
	switch a.Result {
	case meter.Answered:
		return !m.InWalk()
	case meter.Failed:
		return !a.Unsent // one that was sent has had its retries
	}
	return a.Result == meter.Fatal
}

// AfterLook returns the ending of a wait that had one, and whose last look then gave another, or none.
func AfterLook(had, seen *outcome.Ending) *outcome.Ending {
	if had.Outcome != spec.Cancelled && seen != nil && (seen.Outcome == spec.Satisfied || seen.Outcome == spec.TargetFailed) {
		return seen
	}
	return had
}

// Patience limits the requests of the last look or of the abandon, for which the deadline no longer does.
type Patience struct {
	waited   time.Duration
	requests int
}

// Next returns when the next request is due, or why none may be made.
func (p *Patience) Next(e *spec.Endpoint, spend *meter.Meter, now time.Time) (due time.Time, whyNot string) {
	due = times.Latest(now, spend.NotBefore, spend.PacedUntil)
	p.waited, p.requests = p.waited+due.Sub(now), p.requests+1
	switch {
	case spend.RequestsLeft(e) == 0:
		whyNot = "the budget allows no further request"
	case p.waited > maxWaited:
		whyNot = fmt.Sprintf("it was held back for over %s by %s", spec.Duration(maxWaited), spend.Held(now))
	case p.requests > maxRequests:
		whyNot = fmt.Sprintf("it was tried %d times", maxRequests)
	}
	return due, whyNot
}

// AbandonRequest returns the request that stops the job. It evaluates expressions, so no workflow may call it.
func (s *State) AbandonRequest(w *spec.Wait, kept string) (source.Request, *source.Error) {
	url, err := s.abandonURL(w)
	if err != nil {
		return source.Request{}, &source.Error{Kind: source.Refused, Message: err.Error()}
	}
	return paging.WithBody(requestTo(w, w.Abandon.Method, url), "abandon.body", w.Abandon.Body, func(scope *jq.Scope) { scope.SetJSON(jq.Job, kept) })
}

func (s *State) abandonURL(w *spec.Wait) (string, error) {
	switch {
	case w.Abandon.URL == "":
		return w.URL, nil
	case s.Accepted == nil: // the wait has no submit, so the expression has no reply to read
		r := response.NewReader(source.Response{URL: w.URL}, spec.FormatJSON)
		defer r.Close()
		return linkIn(r, nil, "abandon.url", w.Abandon.URL)
	case s.Accepted.AbandonFault != "":
		return "", errors.New(s.Accepted.AbandonFault)
	}
	return s.Accepted.AbandonURL, nil
}

// ReadAbandon says what a response to the abandon shows. Only a 2xx says that the job is being stopped.
func ReadAbandon(raw source.Response, now time.Time) meter.Attempt {
	r := response.NewReader(raw, spec.FormatJSON)
	defer r.Close()
	if r.OK() {
		return r.Answered()
	}
	return r.Refusal(response.Rule{}, now)
}

// StepAbandon charges a try of the abandon, and reports whether it was the last. It counts no poll.
func (s *State) StepAbandon(w *spec.Wait, spend *meter.Meter, attempt meter.Attempt, now time.Time) (entry meter.Entry, over bool) {
	if attempt.Denied = false; attempt.Result != meter.Answered && attempt.Result != meter.Deferred {
		attempt.Cause = "abandon: " + cmp.Or(attempt.Cause, "its worker stopped before the reply came")
	}
	spend.BeginDetour()
	defer spend.EndDetour()
	entry = spend.Record(&w.Endpoint, attempt, now)
	if s.Abandoned = attempt.Result == meter.Answered; entry.PollFailed || entry.Ending != nil {
		s.NotAbandoned = attempt.Explained()
	}
	return entry, s.Abandoned || s.NotAbandoned != ""
}
