package activities

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/fetch"
	"github.com/pollkeeper/pollkeeper/internal/meter"
	"github.com/pollkeeper/pollkeeper/internal/response"
	"github.com/pollkeeper/pollkeeper/internal/text"
	"github.com/pollkeeper/pollkeeper/internal/weburl"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// reader is the part of a request that waits and watches do differently.
type reader interface {
	endpoint() *spec.Endpoint
	// request returns the GET, less what the endpoint gives.
	request() fetch.Request
	// read applies the rules. Listed reports whether the credential lists an origin.
	read(r response.Response, listed func(string) bool, now time.Time) wire.Reply
	// unreachable may turn a network error into an answer.
	unreachable(failed meter.Attempt) wire.Reply
}

func readerOf(task wire.Task) reader {
	if task.Watch != nil {
		return watchReader{spec: new(task.Watch.Spec.WithDefaults()), next: task.Watch.Request}
	}
	return waitReader{spec: new(task.Wait.Spec.WithDefaults()), next: task.Wait.Request}
}

// try makes one request, unless the deadline has passed, and reads the response.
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
	request := r.request()
	request.Headers, request.Credential, request.Timeout = e.Headers, e.Credential, e.Poll.Timeout.Std()
	if request.Foreign = request.URL != e.URL && !weburl.SameOrigin(request.URL, e.URL); request.Foreign {
		request.Headers = maps.Clone(e.Headers)
		maps.DeleteFunc(request.Headers, func(name, _ string) bool { return strings.EqualFold(name, "Host") })
	}

	got, err := a.client.Get(ctx, request)
	switch {
	case err != nil && ctx.Err() != nil:
		return wire.Reply{Attempt: meter.Attempt{Result: meter.Interrupted, Unsent: !err.Sent}}
	case err != nil && err.Kind == fetch.Network:
		return r.unreachable(attemptOf(err))
	case err != nil:
		return wire.Reply{Attempt: attemptOf(err)}
	}
	received := response.Response(got)
	reply := r.read(received, func(origin string) bool { return a.client.Lists(e.Credential, origin) }, clock.now())
	pause := received.Pause(time.Now())
	reply.Pause, reply.PauseBy = pause.For, pause.Source
	return reply
}

func attemptOf(err *fetch.Error) meter.Attempt {
	attempt := meter.Attempt{Result: meter.Fatal, Unsent: !err.Sent, Cause: text.Clip(err.Message, 500)}
	switch err.Kind {
	case fetch.Network, fetch.CredentialOutage:
		attempt.Result = meter.Failed
	case fetch.Certificate:
		attempt.Reason = spec.ReasonUnreachable
	case fetch.Refused:
		attempt.Reason = spec.ReasonRefused
	case fetch.Credential:
		attempt.Reason = spec.ReasonCredential
	case fetch.TooLarge:
		attempt.Reason = spec.ReasonTooLarge
	case fetch.Redirects:
		attempt.Reason = spec.ReasonHTTPStatus
	}
	return attempt
}
