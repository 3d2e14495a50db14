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

// The outcomes. Only Satisfied is a success.
const (
	Satisfied        Outcome = "satisfied"         // what was awaited has happened
	TargetFailed     Outcome = "target_failed"     // the job itself has failed
	BudgetExhausted  Outcome = "budget_exhausted"  // the job may still be running
	ObservationError Outcome = "observation_error" // the job or feed could not be read
	HandedOff        Outcome = "handed_off"        // a person or another system must take over
	Cancelled        Outcome = "cancelled"         // the run was stopped, and the job left alone
)

// Reason says what led to an [Outcome].
type Reason string

// The reasons for [Satisfied]. ReasonState is also the one for [TargetFailed].
const (
	ReasonState    Reason = "state"    // the job's state, or a rule in statuses or classify, decided it
	ReasonHealthy  Reason = "healthy"  // a health check passed
	ReasonComplete Reason = "complete" // a watch with once has handed on one whole poll
)

// The reasons for [BudgetExhausted].
const (
	ReasonDeadline Reason = "deadline" // budget.time ran out, or the server asked for a pause beyond it
	ReasonPolls    Reason = "polls"    // budget.polls ran out
	ReasonRequests Reason = "requests" // budget.requests ran out
	ReasonCost     Reason = "cost"     // budget.cost allows no further request
)

// The reasons for [ObservationError].
const (
	ReasonHTTPStatus      Reason = "http_status"      // a response or a redirect that no retry would mend
	ReasonUnauthorized    Reason = "unauthorized"     // a 401 or 403
	ReasonNotFound        Reason = "not_found"        // a 404; for a job never seen, one that outlasted not_found_for
	ReasonDisappeared     Reason = "disappeared"      // three 404s in a row after the job was seen
	ReasonUnknownState    Reason = "unknown_state"    // the state was unknown for unknown_for, or result gave no URL
	ReasonUnreachable     Reason = "unreachable"      // the retries were given up, or a certificate does not verify
	ReasonTooLarge        Reason = "too_large"        // a response, an expression or a feed is over a limit
	ReasonRefused         Reason = "refused"          // a network or origin rule forbids the request, or result_sink is unknown
	ReasonCredential      Reason = "credential"       // the worker lacks the credential, or cannot read its secret
	ReasonPaginationStuck Reason = "pagination_stuck" // the pages go round, or one repeats the one before
)

// The reasons for [HandedOff]. ReasonRequested is also the one for [Cancelled].
const (
	ReasonStalled       Reason = "stalled"       // neither state nor progress changed for stall_after
	ReasonWebhooks      Reason = "webhooks"      // a watch with advice.hand_off advised webhooks
	ReasonUndeliverable Reason = "undeliverable" // the target or the reader did not take the events, which the checkpoint keeps
	ReasonRequested     Reason = "requested"     // someone asked for it
)

// Class is what a state means to a wait.
type Class string

// The classes of state.
const (
	ClassPending Class = "pending" // the job goes on
	ClassBlocked Class = "blocked" // it waits for a person, so no stall is counted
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
