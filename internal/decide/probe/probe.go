// Package probe says what a spec's rules make of one response, or suggests a spec for it. It does no I/O itself.
package probe

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Request is the one GET of a probe.
type Request struct {
	URL        string
	Headers    map[string]string
	Credential string
	Timeout    time.Duration
}

// Result is a response, or else the Failure that came in its place.
type Result struct {
	Response source.Response
	Failure  *meter.Attempt
}

// firstRequest returns the request with which a new run of a valid wait or watch would begin.
func firstRequest(s spec.Spec, now time.Time) (request Request) {
	switch s := s.(type) {
	case spec.Wait:
		s = s.WithDefaults()
		request = requestTo(new(wait.Machine).Task(&s, now).URL, s.Endpoint)
	case spec.Watch:
		s = s.WithDefaults()
		request = requestTo(new(feed.Cursor).Task(&s, now).URL, s.Endpoint)
	}
	return request
}

func requestTo(url string, e spec.Endpoint) Request {
	return Request{URL: url, Headers: e.Headers, Credential: e.Credential, Timeout: e.Poll.Timeout.Std()}
}
