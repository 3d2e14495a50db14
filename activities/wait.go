package activities

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

type waitReader struct {
	spec *spec.Wait
	next wait.Task
}

func (w waitReader) endpoint() *spec.Endpoint { return &w.spec.Endpoint }

func (w waitReader) request() source.Request {
	return source.Request{URL: w.next.URL, Validators: w.next.Validators}
}

func (w waitReader) read(r source.Response, now time.Time) (reply wire.Reply) {
	reply.Attempt, reply.Reading = wait.Read(w.spec, w.next, r, now)
	return reply
}

func (w waitReader) unreachable(failed meter.Attempt) wire.Reply {
	if w.next.Result {
		return wire.Reply{Attempt: failed}
	}
	reading := wait.Unreachable(w.spec, failed.Cause)
	if reading != nil {
		failed.Result = meter.Answered
	}
	return wire.Reply{Attempt: failed, Reading: reading}
}
