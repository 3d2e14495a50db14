package activities

import (
	"context"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
	"github.com/pollkeeper/pollkeeper/spec"
)

// try makes a poller's next request and reads the response, unless the deadline has passed or the origin's limits defer it.
func (a *activities) try(ctx context.Context, p run.Requester, spend *meter.Meter, now func() time.Time) run.Reply {
	e := p.Endpoint()
	if ctx.Err() != nil || spend.Overdue(e, now()) != nil {
		return run.Reply{Attempt: meter.Attempt{Result: meter.Interrupted, Unsent: true}}
	}
	if deadline := spend.Deadline(e); !deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, deadline.Sub(now()))
		defer cancel()
	}
	// A run that names an unknown sink is refused at its first request, not once its job is done.
	sink, takesBody := p.Sink()
	if sink != "" {
		if _, err := a.sink(sink); err != nil {
			return run.Reply{Attempt: meter.Attempt{Result: meter.Fatal, Unsent: true, Reason: spec.ReasonRefused, Cause: refusal("result_sink: %v", err).Refusal}}
		}
	}

	request, fault := p.Request()
	if fault != nil {
		return p.ReadError(fault)
	}
	request.Waited = response.WaitedRedirect(spend)
	deadline, _ := ctx.Deadline()
	permit, deferred := a.gate.Enter(ctx, origin.Claim{
		Caller: a.callerOf(request.URL, e.Credential), Reserved: spend.Reserved, Deadline: deadline, RunTime: now,
	})
	if permit == nil {
		return run.Reply{Attempt: deferred}
	}
	var reply run.Reply
	timed := source.Timed{Source: a.source}
	if takesBody {
		reply = a.stream(ctx, &timed, p, request, permit, now, sink)
	} else {
		got, err := timed.Do(ctx, request)
		reply = a.read(ctx, p, got, err, permit, now)
	}
	reply.Took, reply.Queued = timed.Took, permit.Waited
	return reply
}

// read has the poller read a response, or the error that came in its place, and tells the origin's limits what it showed.
func (a *activities) read(ctx context.Context, p run.Requester, got source.Response, err *source.Error, permit *origin.Permit, now func() time.Time) run.Reply {
	if err != nil {
		reply := p.ReadError(err)
		if permit.Done(verdictOnError(err, ctx.Err() != nil), reply.Cause); ctx.Err() != nil {
			return run.Reply{Attempt: meter.Attempt{Result: meter.Interrupted, Unsent: !err.Sent}}
		}
		return reply
	}
	pause := response.Pause(got, time.Now())
	if pause.For > 0 {
		if shared := sharedPause(got, time.Now()); shared.For > 0 {
			a.gate.Pause(ctx, a.callerOf(got.URL, p.Endpoint().Credential), now(), shared.For, shared.Source)
		}
	}
	reply := p.Read(got, now())
	if reply.Reauthenticate && got.Renew != nil {
		reply.Attempt = reauthenticate(ctx, got, reply.Attempt)
	}
	reply.Pause, reply.PauseBy = pause.For, pause.Source
	permit.Done(verdictOnAnswer(reply.Attempt, got.Status), reply.Cause)
	return reply
}

// reauthenticate reads the credential afresh for a response that the spec takes for a 401, and returns what becomes of its attempt.
func reauthenticate(ctx context.Context, got source.Response, denied meter.Attempt) meter.Attempt {
	switch renewed, err := got.Renew(ctx); {
	case err != nil && ctx.Err() != nil:
		return meter.Attempt{Result: meter.Interrupted}
	case err != nil:
		return response.Failure(err)
	case renewed:
		denied.Result = meter.Stale
	}
	return denied
}
