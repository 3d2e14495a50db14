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
	Unsent       Verdict = iota // The request never left the worker.
	Inconclusive                // It was interrupted, or failed through no fault of the origin.
	Answered                    // The origin answered, if only to ask for a pause.
	Failed                      // The origin failed, and a retry may work.
)

// State says whether a breaker lets requests through.
type State string

// The states of a breaker.
const (
	Closed   State = "closed"
	Open     State = "open"
	HalfOpen State = "half_open" // A probe is due or in flight.
)

// minProbeWait is the shortest time that other requests are held while a probe is in flight.
const minProbeWait = time.Second

// breaker is one origin's circuit breaker. It allows probes by the clock alone, so a probe that never
// reports cannot keep it open.
type breaker struct {
	origin   string
	limit    int
	recovery time.Duration

	failures  int // These are counted in a row, up to the limit.
	cause     string
	nextProbe time.Time
	probing   time.Time // This is when the probe in flight was sent, or zero.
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

// hold returns a deferred attempt, or nil if a request may go now.
func (b *breaker) hold(now time.Time) *meter.Attempt {
	if b.failures < b.limit || !now.Before(b.nextProbe) {
		return nil
	}
	wait := b.nextProbe.Sub(now)
	if !b.probing.IsZero() { // The probe may close the breaker at any moment.
		wait = min(wait, max(now.Sub(b.probing), minProbeWait))
	}
	return &meter.Attempt{
		Result: meter.Deferred, Unsent: true, Hold: wait, Outage: true,
		Cause: fmt.Sprintf("the circuit breaker for %s is open after %s", b.origin, b.cause),
	}
}

// admit is called after hold returned nil. It returns now if the request is a probe, or else zero.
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
	case verdict == Answered:
		b.failures, b.probing = 0, time.Time{}
	case verdict == Failed && (isProbe || b.failures < b.limit):
		b.failures, b.cause, b.nextProbe = min(b.failures+1, b.limit), cause, now.Add(b.recovery)
	case verdict == Unsent && isProbe:
		b.nextProbe = now
	}
	if isProbe {
		b.probing = time.Time{}
	}
}
