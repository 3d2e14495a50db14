package activities

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// reader is the part of a request that waits and watches do differently.
type reader interface {
	endpoint() *spec.Endpoint
	// request returns the GET, less what the endpoint gives.
	request() source.Request
	// need says how much the rules depend on the body that comes with a status.
	need(status int) source.Need
	// read applies the rules.
	read(r source.Response, now time.Time) wire.Reply
	// unreachable may turn a network error into an answer.
	unreachable(failed meter.Attempt) wire.Reply
}

func readerOf(task wire.Task) reader {
	if task.Watch != nil {
		return watchReader{spec: new(task.Watch.Spec.WithDefaults()), next: task.Watch.Request}
	}
	return waitReader{spec: new(task.Wait.Spec.WithDefaults()), next: task.Wait.Request}
}

// try makes one request, unless the deadline has passed or the gate holds it, and reads the response.
func (a *activities) try(ctx context.Context, r reader, spend *meter.Meter, clock clock) wire.Reply {
	e := r.endpoint()
	if ctx.Err() != nil || spend.Overdue(e, clock.now()) != nil {
		return wire.Reply{Attempt: meter.Attempt{Result: meter.Interrupted, Unsent: true}}
	}
	if deadline := spend.Deadline(e); !deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, deadline.Sub(clock.now()))
		defer cancel()
	}
	target, fatal := a.resultSink(r)
	if fatal != nil {
		return wire.Reply{Attempt: *fatal}
	}
	request := requestOf(r)
	request.Waited = waitedRedirect(spend)
	deadline, _ := ctx.Deadline()
	pass, held := a.gate.Enter(ctx, origin.Claim{
		Caller: a.callerOf(request.URL, e.Credential), Reserved: spend.Reserved, Deadline: deadline, RunTime: clock.now,
	})
	switch {
	case pass == nil:
		return wire.Reply{Attempt: held}
	case target != nil:
		return a.stream(ctx, r, request, pass, clock, target)
	}
	got, err := a.client.Do(ctx, request)
	if err != nil {
		return unanswered(ctx, r, err, pass)
	}
	return a.answered(r, got, pass, clock)
}

func requestOf(r reader) source.Request {
	e, request := r.endpoint(), r.request()
	request.Headers, request.Credential, request.Timeout = e.Headers, e.Credential, e.Poll.Timeout.Std()
	if !fetchesResult(r) { // statuses and classify speak of the job, not of its result
		request = withRules(request, r)
	}
	if request.Foreign = request.URL != e.URL && !weburl.SameOrigin(request.URL, e.URL); request.Foreign {
		request.Headers = maps.Clone(e.Headers)
		maps.DeleteFunc(request.Headers, func(name, _ string) bool { return strings.EqualFold(name, "Host") })
	}
	return request
}

// withRules makes a request stop at a redirect that statuses names, and wait only for a body that
// the rules read. Classify stops no redirect: it sees the response that a chain ends with.
func withRules(request source.Request, r reader) source.Request {
	request.Unfollowed, request.Need = slices.Collect(maps.Keys(r.endpoint().Statuses)), r.need
	return request
}

// answered reads a response, and tells the gate what it showed.
func (a *activities) answered(r reader, got source.Response, pass *origin.Permit, clock clock) wire.Reply {
	credential, pause := r.endpoint().Credential, response.Pause(got, time.Now())
	if pause.For > 0 {
		if shared := sharedPause(got, time.Now()); shared.For > 0 {
			a.gate.Pause(a.callerOf(got.URL, credential), clock.now().Add(shared.For), shared.Source)
		}
	}
	reply := r.read(got, clock.now())
	reply.Pause, reply.PauseBy = pause.For, pause.Source
	pass.Done(verdictOnAnswer(reply.Attempt, got.Status), reply.Cause)
	return reply
}

// unanswered is answered for a request that gave no response.
func unanswered(ctx context.Context, r reader, err *source.Error, pass *origin.Permit) wire.Reply {
	attempt := attemptOf(err)
	pass.Done(verdictOnError(err, ctx.Err() != nil), attempt.Cause)
	switch {
	case ctx.Err() != nil:
		attempt = meter.Attempt{Result: meter.Interrupted, Unsent: !err.Sent}
	case err.Kind == source.Network:
		return r.unreachable(attempt)
	case err.Kind == source.BodyTooLarge && fetchesResult(r):
		attempt.Cause = resultTooLarge
	}
	return wire.Reply{Attempt: attempt}
}

func attemptOf(err *source.Error) meter.Attempt {
	attempt := meter.Attempt{Result: meter.Fatal, Unsent: !err.Sent, Cause: text.Clip(err.Message, 500)}
	switch err.Kind {
	case source.Network, source.CredentialOutage:
		attempt.Result = meter.Failed
	case source.Certificate:
		attempt.Reason = spec.ReasonUnreachable
	case source.Refused:
		attempt.Reason = spec.ReasonRefused
	case source.Credential:
		attempt.Reason, attempt.Denied = spec.ReasonCredential, true
	case source.BodyTooLarge, source.HeadersTooLarge:
		attempt.Reason = spec.ReasonTooLarge
	case source.Redirects:
		attempt.Reason = spec.ReasonHTTPStatus
	case source.Postponed:
		attempt.Result, attempt.Pause, attempt.PauseBy = meter.Deferred, err.Pause, pauseByRedirect(err.Redirect)
	}
	return attempt
}
