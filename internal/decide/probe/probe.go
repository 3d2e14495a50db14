// Package probe says what a spec's rules make of one response, or suggests a spec for it. It does no I/O itself.
package probe

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Result is a response, or else the Failure that came in its place.
type Result struct {
	Response source.Response
	Failure  *source.Error
}

// begin returns the poller of a new run of a valid wait or watch, at its first request.
func begin(s spec.Spec, now time.Time) run.Poller {
	p := run.New(s)
	p.Next(&meter.Meter{StartedAt: now}, now)
	return p
}
