package spec

import (
	"cmp"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/timetext"
)

// Wake notifies (pokes) a target when the inbox has events, so that a costly consumer spends
// nothing on empty polls. One poke covers all the events that are pending.
type Wake struct {
	Target
	// RepokeAfter is how long events may stay unacknowledged before the next poke. Default: 5m.
	RepokeAfter Duration `json:"repoke_after,omitempty"`
	// MaxRepokes limits the pokes after the first. A new event, or the end of quiet hours, then starts the count again. Default: 3.
	MaxRepokes *int `json:"max_repokes,omitempty"`
	// Quiet sets the hours of each day in which no poke is sent. Polling continues.
	Quiet Quiet `json:"quiet,omitzero"`
}

// Quiet is a period of each day, in local time. It may cross midnight.
type Quiet struct {
	// From is when the period starts, such as 23:00.
	From string `json:"from,omitempty"`
	// To is when the period ends, such as 07:00.
	To string `json:"to,omitempty"`
	// Zone is the IANA time zone of from and to. Default: UTC.
	Zone string `json:"zone,omitempty"`
}

// Poke tells a consumer that a watch's inbox has events.
type Poke struct {
	Watch   string `json:"watch"`
	Pending int    `json:"pending"`
	// Attempt counts the pokes for the same events, from 1.
	Attempt int `json:"attempt"`
}

func (w Wake) withDefaults() Wake {
	if w.Target != (Target{}) {
		w.RepokeAfter = cmp.Or(w.RepokeAfter, Duration(5*time.Minute))
		w.MaxRepokes = cmp.Or(w.MaxRepokes, new(3))
	}
	return w
}

// check expects defaults to be filled.
func (w Wake) check() error {
	if w == (Wake{}) {
		return nil
	}
	if err := w.checkTarget("wake"); err != nil {
		return err
	}
	return cmp.Or(notNegative("wake.repoke_after", w.RepokeAfter), notNegative("wake.max_repokes", *w.MaxRepokes), w.Quiet.check())
}

func (q Quiet) check() error {
	if q == (Quiet{}) {
		return nil
	}
	from, fromOK := timetext.MinuteOfDay(q.From)
	to, toOK := timetext.MinuteOfDay(q.To)
	_, badZone := timetext.Zone(q.Zone)
	return cmp.Or(
		require(fromOK, "wake.quiet.from", "%q is not a time of day such as 23:00", q.From),
		require(toOK, "wake.quiet.to", "%q is not a time of day such as 07:00", q.To),
		require(from != to, "wake.quiet.to", "is the same as from"),
		require(badZone == nil, "wake.quiet.zone", "%v", badZone),
	)
}
