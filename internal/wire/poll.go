package wire

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/job"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/spec"
)

// PollInput is the input of the Poll activity.
type PollInput struct {
	run.Task
	Now   time.Time   `json:"now"`
	Meter meter.Meter `json:"meter"`
	Tries int         `json:"tries"` // the most tries that the activity may make
}

// ExpandInput is the input of the Expand activity, whose result is a run.Reply.
type ExpandInput struct {
	Spec     spec.Watch  `json:"spec"`
	Round    feed.Round  `json:"round"`
	Now      time.Time   `json:"now"`
	Meter    meter.Meter `json:"meter"`
	Requests int         `json:"requests"` // the most that the activity may make
}

// JobInput is the input of the Submit activity, whose result is a job.Submitted, and of Abandon, whose result is a meter.Attempt.
type JobInput struct {
	Spec  spec.Wait   `json:"spec"`
	Job   job.State   `json:"job"`
	Kept  string      `json:"kept,omitempty"`
	Now   time.Time   `json:"now"`
	Meter meter.Meter `json:"meter"`
}

// EarlierTries is what became of the tries before an activity's last.
type EarlierTries struct {
	Failures []spec.FailedAttempt `json:"failures,omitempty"`
	Lost     int                  `json:"lost,omitempty"`
}

// PollResult is the result of the Poll activity.
type PollResult struct {
	EarlierTries
	run.Reply
}

// Progress is an activity's heartbeat. It may be late or go backwards, so it is only for display, never for budgets.
type Progress struct {
	Failures   []spec.FailedAttempt `json:"failures,omitempty"`
	Spent      spec.Spent           `json:"spent"`
	NextPollAt time.Time            `json:"next_poll_at,omitzero"`
	Held       string               `json:"held,omitempty"`
	Timing     spec.Timing          `json:"timing,omitzero"`
	Last       *spec.Observation    `json:"last,omitempty"`
	Feed       *spec.Feed           `json:"feed,omitempty"` // its totals are those of this shift
}
