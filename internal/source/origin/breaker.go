package origin

import (
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
)

// Verdict is what one request showed of its origin's health.
type Verdict int

// The verdicts.
const (
	Unsent       Verdict = iota // it never left the worker
	Inconclusive                // it was interrupted, or failed for a reason of its own
	Alive                       // the origin answered, if only to ask for a pause
	Sick                        // a failure that is worth a retry
)

// State says whether a breaker lets requests through.
type State string

// The states of a breaker.
const (
	Closed   State = "closed"
	Open     State = "open"
	HalfOpen State = "half_open" // a probe is due or in flight
)

// minProbeWait is the least that others are held while a probe is in flight.
const minProbeWait = time.Second

// breaker allows probes by the clock alone, so one that never reports cannot wedge it.
type breaker struct {
	origin   string
	limit    int
	recovery time.Duration

	failures  int // in a row, up to the limit
	cause     string
	nextProbe time.Time
	probing   time.Time // when the probe in flight left, or zero
}

func (b *breaker) state(now time.Time) State {
	switch {
	case b.failures < b.limit:
		return Closed
	case now.Before(b.nextProbe) && b.probing.IsZero():
		return Open
	}
	return HalfOpen
}

// hold returns nil if a request may go now.
func (b *breaker) hold(now time.Time) *meter.Attempt {
	if b.failures < b.limit || !now.Before(b.nextProbe) {
		return nil
	}
	wait := b.nextProbe.Sub(now)
	if !b.probing.IsZero() { // it may close at any moment
		wait = min(wait, max(now.Sub(b.probing), minProbeWait))
	}
	return &meter.Attempt{
		Result: meter.Deferred, Unsent: true, Hold: wait, Outage: true,
		Cause: fmt.Sprintf("the circuit breaker for %s is open after %s", b.origin, b.cause),
	}
}

// admit follows a nil hold. It returns the time if the request is a probe, or else zero.
func (b *breaker) admit(now time.Time) time.Time {
	if b.failures < b.limit {
		return time.Time{}
	}
	b.probing, b.nextProbe = now, now.Add(b.recovery)
	return now
}

func (b *breaker) record(verdict Verdict, cause string, probe, now time.Time) {
	isProbe := !probe.IsZero() && probe.Equal(b.probing)
	switch {
	case verdict == Alive:
		b.failures, b.probing = 0, time.Time{}
	case verdict == Sick && (isProbe || b.failures < b.limit):
		b.failures, b.cause, b.nextProbe = min(b.failures+1, b.limit), cause, now.Add(b.recovery)
	case verdict == Unsent && isProbe:
		b.nextProbe = now
	}
	if isProbe {
		b.probing = time.Time{}
	}
}
