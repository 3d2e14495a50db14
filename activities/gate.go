package activities

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/pacing"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
)

// callerOf returns whose limits a request counts against. The credential is part of that only if it is sent to this URL.
func (a *activities) callerOf(url, credential string) origin.Caller {
	name, _ := weburl.AddressOrigin(url) // the client refuses a URL that has none
	if !a.client.Lists(credential, name) {
		credential = ""
	}
	return origin.Caller{Origin: name, Credential: credential}
}

// sharedPause returns the part of a response's pacing that applies to all of the caller's requests, not just to this URL.
func sharedPause(r source.Response, now time.Time) pacing.Pause {
	r.Headers = maps.Clone(r.Headers)
	maps.DeleteFunc(r.Headers, func(name, _ string) bool {
		return name == "x-poll-interval" || r.Status < 400 && strings.Contains(name, "retry-after")
	})
	return response.Pause(r, now)
}

func logUnshared(ctx context.Context, name string, err error) {
	activity.GetLogger(ctx).Warn("the store did not take a pause or a breaker's count, so other workers will not see it", "origin", name, "error", err)
}

// verdictOnAnswer tells the circuit breaker whether the origin failed. Throttling and an unreadable body are not its failures.
func verdictOnAnswer(attempt meter.Attempt, status int) origin.Verdict {
	if attempt.Result == meter.Failed && status >= 400 && status != http.StatusTooManyRequests && status != http.StatusForbidden {
		return origin.Failed
	}
	return origin.Answered
}

func verdictOnError(err *source.Error, interrupted bool) origin.Verdict {
	switch {
	case !err.Sent:
		return origin.Unsent
	case interrupted, err.Kind == source.Certificate:
		return origin.Inconclusive
	case err.Kind == source.Network:
		return origin.Failed
	}
	return origin.Answered
}
