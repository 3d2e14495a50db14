package meter

import (
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Result is how an attempt ended.
type Result string

// The results of an attempt.
const (
	Answered    Result = "answered"    // there is something to read
	Failed      Result = "failed"      // worth trying again after a backoff
	Stale       Result = "stale"       // a 401 or the like, and the credential has changed since
	Fatal       Result = "fatal"       // trying again will not help
	Deferred    Result = "held"        // put off by the worker's limits, the deadline or a redirect's long pause
	Interrupted Result = "interrupted" // cut short by a cancel, the deadline or the worker's stop
)

// Attempt is one try of a request, reduced to what the budgets and the schedule need to know.
type Attempt struct {
	Result Result      `json:"result"`
	Unsent bool        `json:"unsent,omitempty"` // it never left the worker, so it spent no request
	Status int         `json:"status,omitempty"`
	Cause  string      `json:"cause,omitempty"`
	Reason spec.Reason `json:"reason,omitempty"` // the reason that the run ends with, if Result is Fatal
	// Evidence is what the server said and what was sent. It differs from one reply to the next and belongs
	// to one run, so it is kept apart from Cause, which a circuit breaker shows to every run of the origin.
	Evidence string `json:"evidence,omitempty"`

	// These mark a Fatal attempt whose cause may be temporary, so that the run need not end at once.
	Denied  bool `json:"denied,omitempty"`  // a 401, 403 or 404 that no rule covers, or a credential that cannot be had
	Overran bool `json:"overran,omitempty"` // its expressions ran out of time

	// Reauthenticate asks the activity to read the credential afresh, and to make the attempt Stale if it has changed.
	Reauthenticate bool `json:"-"`

	Took   time.Duration `json:"took,omitempty"`   // from sending the request to the end of its response
	Queued time.Duration `json:"queued,omitempty"` // how long it waited in the worker for the origin's limits

	Pause    time.Duration `json:"pause,omitempty"`    // how long the server asked us to wait
	PauseBy  string        `json:"pause_by,omitempty"` // the header that asked for the pause
	Hold     time.Duration `json:"hold,omitempty"`     // how long the worker's limits hold the request back
	Reserved bool          `json:"ticket,omitempty"`   // the origin's rate limit has reserved a slot for it after the hold
	Outage   bool          `json:"outage,omitempty"`   // the request is held back because the origin is failing
}

// Explained returns the cause with its evidence.
func (a Attempt) Explained() string {
	if a.Evidence == "" {
		return a.Cause
	}
	return a.Cause + " (" + a.Evidence + ")"
}
