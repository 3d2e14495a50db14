package activities

import (
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/pacing"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
)

// callerOf leaves out a credential that does not go to the URL.
func (a *activities) callerOf(url, credential string) origin.Caller {
	name, _ := weburl.Origin(url) // the client refuses a URL that has none
	if !a.client.Lists(credential, name) {
		credential = ""
	}
	return origin.Caller{Origin: name, Credential: credential}
}

// sharedPause returns the part of a response's pacing that speaks of the caller, not of one resource.
func sharedPause(r source.Response, now time.Time) pacing.Pause {
	r.Headers = maps.Clone(r.Headers)
	maps.DeleteFunc(r.Headers, func(name, _ string) bool {
		return name == "x-poll-interval" || r.Status < 400 && strings.Contains(name, "retry-after")
	})
	return response.Pause(r, now)
}

// verdictOnAnswer blames the origin neither for throttling, nor for a body that one spec cannot read.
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
