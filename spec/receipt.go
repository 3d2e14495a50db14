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
	// Output is the value of a wait's output expression.
	Output json.RawMessage `json:"output"`
	// OutputOmitted is true when the output failed or was too large. A warning says which.
	OutputOmitted bool `json:"output_omitted,omitempty"`

	// Members has the receipt of each of a group's waits, by name.
	Members map[string]Receipt `json:"members,omitempty"`

	// Feed is a watch's totals.
	Feed *Feed `json:"feed,omitempty"`
	// Advice is the last that a watch gave.
	Advice *Advice `json:"advice,omitempty"`
	// Checkpoint is where a watch's next run goes on from. It is opaque, and holds the events that are still pending.
	Checkpoint string `json:"checkpoint,omitempty"`
}

// Outcome is how a run ended.
type Outcome string

// The outcomes, each with its reasons.
const (
	Satisfied        Outcome = "satisfied"         // state, healthy, complete
	TargetFailed     Outcome = "target_failed"     // state
	BudgetExhausted  Outcome = "budget_exhausted"  // deadline, polls, requests, cost
	ObservationError Outcome = "observation_error" // the reasons from http_status to pagination_stuck
	HandedOff        Outcome = "handed_off"        // stalled, webhooks, undeliverable, requested
	Cancelled        Outcome = "cancelled"         // requested
)

// Reason says what led to an [Outcome].
type Reason string

// The reasons.
const (
	ReasonState           Reason = "state"
	ReasonHealthy         Reason = "healthy"
	ReasonComplete        Reason = "complete"
	ReasonDeadline        Reason = "deadline"
	ReasonPolls           Reason = "polls"
	ReasonRequests        Reason = "requests"
	ReasonCost            Reason = "cost"
	ReasonHTTPStatus      Reason = "http_status"
	ReasonUnauthorized    Reason = "unauthorized"
	ReasonNotFound        Reason = "not_found"
	ReasonDisappeared     Reason = "disappeared"
	ReasonUnknownState    Reason = "unknown_state"
	ReasonUnreachable     Reason = "unreachable"
	ReasonTooLarge        Reason = "too_large"
	ReasonRefused         Reason = "refused"
	ReasonCredential      Reason = "credential"
	ReasonPaginationStuck Reason = "pagination_stuck"
	ReasonStalled         Reason = "stalled"
	ReasonWebhooks        Reason = "webhooks"
	ReasonUndeliverable   Reason = "undeliverable"
	ReasonRequested       Reason = "requested"
)

// Class is what a state means to a wait.
type Class string

// The classes of state.
const (
	ClassPending Class = "pending"
	ClassBlocked Class = "blocked"
	ClassSuccess Class = "success"
	ClassFailure Class = "failure"
	ClassUnknown Class = "unknown"
)

// Spent is what a run has used of its [Budget].
type Spent struct {
	Time     Duration `json:"time"`
	Polls    int      `json:"polls"`
	Requests int      `json:"requests"`
	Cost     float64  `json:"cost"`
	// Exact is false when a crash or a cancel made the counts an upper bound.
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
