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

// BreakerState says whether a breaker lets requests through.
type BreakerState string

// The states of a breaker.
const (
	Closed   BreakerState = "closed"
	Open     BreakerState = "open"
	HalfOpen BreakerState = "half_open" // A probe is due or in flight.
)

// minProbeWait is the shortest time that other requests are held while a probe is in flight.
const minProbeWait = time.Second

// breaker is one origin's circuit breaker. It allows probes by the clock alone, so a probe that never
// reports cannot keep it open.
type breaker struct {
	Failures int       `json:"failures,omitempty"` // These are counted in a row, up to the limit.
	Opened   bool      `json:"opened,omitempty"`   // This keeps it open if the limit is then raised.
	Cause    string    `json:"cause,omitempty"`
	Since    time.Time `json:"since,omitzero"`   // The recovery time counts from here.
	Probing  time.Time `json:"probing,omitzero"` // This is when the probe in flight was sent, or zero.
}

func (b *breaker) closed(l Limits) bool {
	return l.Failures == 0 || !b.Opened && b.Failures < l.Failures
}

func (b *breaker) state(l Limits, now time.Time) BreakerState {
	switch {
	case b.closed(l):
		return Closed
	case now.Before(b.Since.Add(l.Recovery)) && b.Probing.IsZero():
		return Open
	}
	return HalfOpen
}

// hold returns a deferred attempt, or nil if a request may go now.
func (b *breaker) hold(l Limits, origin string, now time.Time) *meter.Attempt {
	if b.closed(l) {
		return nil
	}
	wait := b.Since.Add(l.Recovery).Sub(now)
	if wait <= 0 {
		return nil
	}
	if !b.Probing.IsZero() { // The probe may close the breaker at any moment.
		wait = min(wait, max(now.Sub(b.Probing), minProbeWait))
	}
	return &meter.Attempt{
		Result: meter.Deferred, Unsent: true, Hold: wait, Outage: true,
		Cause: fmt.Sprintf("the circuit breaker for %s is open after %s", origin, b.Cause),
	}
}

// admit is called after hold returned nil. It returns now if the request is a probe, or else zero.
func (b *breaker) admit(l Limits, now time.Time) time.Time {
	if b.closed(l) {
		return time.Time{}
	}
	b.Probing, b.Since = now, now
	return now
}

func (b *breaker) record(l Limits, verdict Verdict, cause string, probe, now time.Time) {
	isProbe := !probe.IsZero() && probe.Equal(b.Probing)
	switch {
	case verdict == Answered:
		*b = breaker{}
	case verdict == Failed && (isProbe || b.closed(l)):
		b.Failures, b.Cause, b.Since = min(b.Failures+1, l.Failures), cause, now
		b.Opened = b.Opened || b.Failures == l.Failures
	case verdict == Unsent && isProbe:
		b.Since = time.Time{}
	}
	if isProbe {
		b.Probing = time.Time{}
	}
}
