package spec

import (
	"encoding/json"
	"time"
)

// Receipt says how a run ended and what it spent.
type Receipt struct {
	// Version is the version of this format: 1.
	Version     int               `json:"version"`
	Kind        Kind              `json:"kind"`
	ID          string            `json:"id"`
	Description string            `json:"description"`
	Labels      map[string]string `json:"labels,omitempty"`
	Outcome     Outcome           `json:"outcome"`
	Reason      Reason            `json:"reason"`
	// Message says what was awaited and what was last seen.
	Message   string    `json:"message"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at"`
	Spent     Spent     `json:"spent"`
	// Last is the last observation, or nil if there was none.
	Last *Observation `json:"last"`
	// Transitions has the first observation and each change of class or state.
	Transitions []Transition `json:"transitions"`
	Warnings    []string     `json:"warnings"`
	// Output is the value of a wait's output expression, or the result that it fetched.
	Output json.RawMessage `json:"output"`
	// OutputOmitted is true when the output failed or was too large. A warning says which.
	OutputOmitted bool `json:"output_omitted,omitempty"`

	// Job is set for a wait with submit or abandon, once it has a job.
	Job *Job `json:"job,omitempty"`

	// Members has the receipt of each of a group's waits, by name.
	Members map[string]Receipt `json:"members,omitempty"`

	// Feed is a watch's totals.
	Feed *Feed `json:"feed,omitempty"`
	// Advice is the last advice that a watch gave.
	Advice *Advice `json:"advice,omitempty"`
	// Checkpoint is where a watch's next run continues from. It is opaque, and includes the events that are still pending.
	Checkpoint string `json:"checkpoint,omitempty"`
}

// Class is what a state means to a wait.
type Class string

// The classes of state.
const (
	ClassPending Class = "pending" // the job is still running
	ClassBlocked Class = "blocked" // it is waiting for a person, which does not count as a stall
	ClassSuccess Class = "success" // it has succeeded
	ClassFailure Class = "failure" // it has failed
	ClassUnknown Class = "unknown" // its state is unreadable, or in no list
)

// Spent is what a run has used of its [Budget].
type Spent struct {
	Time     Duration `json:"time"`
	Polls    int      `json:"polls"`
	Requests int      `json:"requests"`
	Cost     float64  `json:"cost"`
	// Exact is false if a crash or a cancel lost the true counts. The counts are then an upper bound.
	Exact bool `json:"exact"`
}

// Observation is what one poll saw.
type Observation struct {
	At time.Time `json:"at"`
	// HTTPStatus is 0 when a health check got no response.
	HTTPStatus int             `json:"http_status"`
	Class      Class           `json:"class,omitempty"`
	State      string          `json:"state,omitempty"`
	Progress   json.RawMessage `json:"progress,omitempty"`
}

// Transition is a change of class or state.
type Transition struct {
	At    time.Time `json:"at"`
	Class Class     `json:"class"`
	State string    `json:"state"`
}
