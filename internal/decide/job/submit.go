package job

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// keyLifetime is how long an API is trusted to remember an idempotency key. A later repeat could start a second job.
const keyLifetime = time.Hour

// Submitted is how one try of a submit ended. It is stored in history.
type Submitted struct {
	meter.Attempt
	Uncertain bool      `json:"uncertain,omitempty"` // it may have started a job, but did not give that job's URL
	Accepted  *Accepted `json:"accepted,omitempty"`
	Kept      string    `json:"kept,omitempty"` // the value of submit.keep, as JSON
}

// SubmitRequest returns the request that starts the job. It evaluates an expression, so no workflow may call it.
func (s *State) SubmitRequest(w *spec.Wait) (source.Request, *source.Error) {
	request := requestTo(w, w.Submit.Method, w.Submit.URL)
	own := maps.Clone(w.Submit.Headers)
	if name := w.Submit.IdempotencyHeader; name != "" {
		own = overlay(own, map[string]string{name: s.Key})
	} else {
		request.NewConnection = true // one that the server has just closed would leave in doubt whether it read the request
	}
	request.Headers = overlay(request.Headers, own)
	if w.Format == spec.FormatText { // part of a text cannot be told from the whole
		request.Need = source.DefaultNeed
	}
	return paging.WithBody(request, "submit.body", w.Submit.Body, func(*jq.Scope) {})
}

// requestTo returns a request that follows no redirect, and whose status counts even if its body breaks off.
func requestTo(w *spec.Wait, method spec.Method, url string) source.Request {
	home := w.Endpoint
	home.URL = w.Address()
	request := paging.Position{URL: url}.Get(&home)
	request.Method, request.Foreign, request.Unfollowed = string(method), false, []int{301, 302, 303, 307, 308}
	request.Need = func(int) source.Need { return source.Wanted }
	return request
}

// overlay returns headers with more on top. Names are compared without regard to case.
func overlay(headers, more map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, headers)
	for name, value := range more {
		maps.DeleteFunc(all, func(other, _ string) bool { return strings.EqualFold(other, name) })
		all[name] = value
	}
	return all
}

// LaterRequests returns the kinds of request that follow a submit, as far as they are known before it. A job
// must not be started by a worker whose config would refuse them.
func LaterRequests(w *spec.Wait) []source.Request {
	requests := []source.Request{requestTo(w, w.Method, w.Address())}
	if w.Abandon != nil {
		requests = append(requests, requestTo(w, w.Abandon.Method, w.Address()))
	}
	return requests
}

// ReadSubmit says what a response to the submit shows. The spec's statuses and classify are for polls, and do not apply.
func ReadSubmit(w *spec.Wait, raw source.Response, now time.Time) Submitted {
	format := spec.FormatJSON
	if w.Format == spec.FormatXML || w.Format == spec.FormatText {
		format = w.Format
	}
	r := response.NewReader(raw, format)
	defer r.Close()
	// A 303 may also lead to a log-in page, which only a state tells from a job.
	if r.OK() || r.Status == 303 && w.Submit.PollURL != "" && w.State != "" {
		return accept(w, r)
	}
	reply := Submitted{Attempt: r.Refusal(response.Rule{}, now), Uncertain: r.Status >= 500 || r.Status == 408}
	if reply.Denied = false; r.Status/100 == 3 {
		reply.Result, reply.Reason, reply.Cause = meter.Fatal, spec.ReasonHTTPStatus, reply.Cause+", and a submit follows no redirect"
		reply.Uncertain = r.Status != 307 && r.Status != 308 // the others also answer a request that has had its effect
	}
	return reply
}

// SubmitFailure says what a submit that got no response shows.
func SubmitFailure(err *source.Error) Submitted {
	// A credential's error comes before the request, or after a 401.
	ofCredential := err.Kind == source.Credential || err.Kind == source.CredentialOutage
	reply := Submitted{Attempt: response.Failure(err), Uncertain: err.Sent && !err.Unreached && !ofCredential}
	reply.Denied = false
	return reply
}

// SubmitLost stands for a try whose worker did not report what it did.
func SubmitLost(cause string) Submitted {
	return Submitted{Attempt: meter.Attempt{Result: meter.Failed, Cause: cause}, Uncertain: true}
}

// TooLate returns the reply for a try that must not be made, because the API may have forgotten the key of an earlier one.
func (s *State) TooLate(now time.Time) (Submitted, bool) {
	cause := fmt.Sprintf("no answer for %s, after which the API may have forgotten the idempotency key", spec.Duration(keyLifetime))
	return Submitted{Attempt: meter.Attempt{Result: meter.Fatal, Unsent: true, Reason: spec.ReasonSubmitUnknown, Cause: cause}},
		!s.UncertainSince.IsZero() && now.Sub(s.UncertainSince) >= keyLifetime
}

// StepSubmit charges a try that began at the given time, and decides whether another may follow. It counts no poll.
func (s *State) StepSubmit(w *spec.Wait, spend *meter.Meter, reply Submitted, began, now time.Time) meter.Entry {
	attempt, keyed, doubted := reply.Attempt, w.Submit.IdempotencyHeader != "", !s.UncertainSince.IsZero()
	switch {
	case reply.Accepted != nil:
		s.Accepted, s.UncertainSince, spend.FailedPolls = reply.Accepted, time.Time{}, 0
	case reply.Uncertain:
		if s.UncertainSince = cmp.Or(s.UncertainSince, began); !keyed || attempt.Result == meter.Fatal {
			attempt.Result, attempt.Reason = meter.Fatal, spec.ReasonSubmitUnknown
		}
	case doubted && attempt.Status == 409: // the API is still at work on the earlier try
		attempt.Result, attempt.Reason = meter.Failed, ""
	}
	if attempt.Result != meter.Answered && attempt.Result != meter.Deferred {
		attempt.Cause = text.Clip("submit: "+cmp.Or(attempt.Cause, "its worker stopped before the reply came"), 500)
	}
	spend.BeginDetour()
	defer spend.EndDetour()
	return spend.Record(&w.Endpoint, attempt, now)
}
