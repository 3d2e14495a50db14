// Package wake decides when to poke the consumer of an inbox. It is pure.
package wake

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Round records the last poke. It is stored in history, so its JSON names are fixed.
type Round struct {
	Attempt int       `json:"attempt,omitempty"`
	At      time.Time `json:"at,omitzero"`
	Covered int64     `json:"covered,omitempty"` // the number of the last event that was pending
}

// Plan describes the next poke, before quiet hours are applied. The zero value means that no poke is due.
type Plan struct {
	Attempt    int
	NotBefore  time.Time
	AfterQuiet bool // it waits for the first end of quiet hours after NotBefore
	Quiet      spec.Quiet
}

// Next plans the next poke. The inbox's last event has the number numbered, and events up
// to acked are acknowledged. The defaults of w must be filled in.
func (r Round) Next(w spec.Wake, acked, numbered int64) Plan {
	switch {
	case w.Target == spec.Target{} || acked == numbered:
		return Plan{}
	case acked >= r.Covered:
		return Plan{Attempt: 1, Quiet: w.Quiet}
	case r.Attempt <= *w.MaxRepokes:
		return Plan{Attempt: r.Attempt + 1, NotBefore: r.At.Add(w.RepokeAfter.Std()), Quiet: w.Quiet}
	case numbered > r.Covered:
		return Plan{Attempt: 1, Quiet: w.Quiet}
	case w.Quiet != spec.Quiet{}:
		return Plan{Attempt: 1, NotBefore: r.At, AfterQuiet: true, Quiet: w.Quiet}
	}
	return Plan{}
}

// Due returns the earliest time, not before now, at which the poke may be sent.
func (p Plan) Due(now time.Time) time.Time {
	due, hours := p.NotBefore, hoursOf(p.Quiet)
	if p.AfterQuiet {
		due = hours.first(hours.first(due, true), false)
	}
	if due.Before(now) {
		due = now
	}
	return hours.first(due, false)
}

type quietHours struct {
	from, to int // minutes of the day
	zone     *time.Location
}

func hoursOf(q spec.Quiet) (hours quietHours) {
	hours.from, _ = timetext.MinuteOfDay(q.From) // the spec is valid, and no quiet hours give an empty range
	hours.to, _ = timetext.MinuteOfDay(q.To)
	hours.zone, _ = timetext.Zone(q.Zone)
	return hours
}

func (h quietHours) contain(t time.Time) bool {
	hour, minute, _ := t.In(h.zone).Clock()
	minute += 60 * hour
	if h.from > h.to {
		return minute >= h.from || minute < h.to
	}
	return minute >= h.from && minute < h.to
}

// first returns the earliest time from t on that is inside quiet hours, or outside them if quiet is false. It
// steps minute by minute, which stays correct when daylight saving skips or repeats an hour.
func (h quietHours) first(t time.Time, quiet bool) time.Time {
	for h.contain(t) != quiet {
		t = t.Truncate(time.Minute).Add(time.Minute)
	}
	return t
}
