package wire

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Task is one request and the rules to read its response by. Exactly one field is set.
type Task struct {
	Wait  *WaitTask  `json:"wait,omitempty"`
	Watch *WatchTask `json:"watch,omitempty"`
}

// WaitTask is a wait's request. Spec is as written, which is shorter than with its defaults.
type WaitTask struct {
	Spec    spec.Wait `json:"spec"`
	Request wait.Task `json:"request"`
}

// WatchTask is a watch's request. Spec is as written.
type WatchTask struct {
	Spec    spec.Watch `json:"spec"`
	Request feed.Task  `json:"request"`
}

// Reply is how one try of a task ended, and what it read if it was answered.
type Reply struct {
	meter.Attempt
	Reading *wait.Reading `json:"reading,omitempty"`
	Page    *feed.Page    `json:"page,omitempty"`
}

// PollInput is the input of the Poll activity.
type PollInput struct {
	Task
	Now   time.Time   `json:"now"`
	Meter meter.Meter `json:"meter"`
	Tries int         `json:"tries"` // the most that it may make
}

// Earlier is what became of the tries before an activity's last.
type Earlier struct {
	Failures []spec.FailedAttempt `json:"failures,omitempty"`
	Lost     int                  `json:"lost,omitempty"`
}

// PollResult is the result of the Poll activity.
type PollResult struct {
	Earlier
	Reply
}

// Progress is an activity's heartbeat. It may lag or go back, so it serves display and never budgets.
type Progress struct {
	Failures   []spec.FailedAttempt `json:"failures,omitempty"`
	Spent      spec.Spent           `json:"spent"`
	NextPollAt time.Time            `json:"next_poll_at,omitzero"`
	Held       string               `json:"held,omitempty"`
	Last       *spec.Observation    `json:"last,omitempty"`
	Feed       *spec.Feed           `json:"feed,omitempty"` // its totals are those of this shift
}
