package run

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/job"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Submitter is the Requester that starts a wait's job.
type Submitter struct {
	Spec *spec.Wait // with defaults
	Job  job.State
	// Result is set by Read and ReadError.
	Result job.Submitted
}

// Endpoint implements Requester.
func (s *Submitter) Endpoint() *spec.Endpoint { return &s.Spec.Endpoint }

// Request implements Requester.
func (s *Submitter) Request() (source.Request, *source.Error) { return s.Job.SubmitRequest(s.Spec) }

// Sink implements Requester.
func (s *Submitter) Sink() (string, bool) { return s.Spec.ResultSink, false }

// Read implements Requester.
func (s *Submitter) Read(raw source.Response, now time.Time) Reply {
	s.Result = job.ReadSubmit(s.Spec, raw, now)
	return Reply{Attempt: s.Result.Attempt}
}

// ReadError implements Requester.
func (s *Submitter) ReadError(err *source.Error) Reply {
	s.Result = job.SubmitFailure(err)
	return Reply{Attempt: s.Result.Attempt}
}

// Abandoner is the Requester that stops a wait's job.
type Abandoner struct {
	Spec *spec.Wait // with defaults
	Job  job.State
	Kept string
}

// Endpoint implements Requester.
func (a Abandoner) Endpoint() *spec.Endpoint { return &a.Spec.Endpoint }

// Request implements Requester.
func (a Abandoner) Request() (source.Request, *source.Error) {
	return a.Job.AbandonRequest(a.Spec, a.Kept)
}

// Sink implements Requester.
func (Abandoner) Sink() (string, bool) { return "", false }

// Read implements Requester.
func (Abandoner) Read(raw source.Response, now time.Time) Reply {
	return Reply{Attempt: job.ReadAbandon(raw, now)}
}

// ReadError implements Requester.
func (Abandoner) ReadError(err *source.Error) Reply { return Reply{Attempt: response.Failure(err)} }
