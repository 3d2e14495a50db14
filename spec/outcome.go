package spec

// Outcome is how a run ended.
type Outcome string

// The outcomes. Only Satisfied is a success.
const (
	Satisfied        Outcome = "satisfied"         // what was awaited has happened
	TargetFailed     Outcome = "target_failed"     // the job itself has failed
	BudgetExhausted  Outcome = "budget_exhausted"  // the job may still be running
	ObservationError Outcome = "observation_error" // the job or feed could not be read
	HandedOff        Outcome = "handed_off"        // a person or another system must take over
	Cancelled        Outcome = "cancelled"         // the run was stopped; the job is unaffected, unless the wait has abandon
)

// Reason says what led to an [Outcome].
type Reason string

// The reasons for [Satisfied]. ReasonState is also the one for [TargetFailed].
const (
	ReasonState    Reason = "state"    // the job's state, or a rule in statuses or classify, decided it
	ReasonHealthy  Reason = "healthy"  // a health check passed
	ReasonGone     Reason = "gone"     // with gone, what was polled is no longer there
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
	ReasonHTTPStatus       Reason = "http_status"        // a response or a redirect that a retry would not fix
	ReasonUnauthorized     Reason = "unauthorized"       // a 401 or 403
	ReasonNotFound         Reason = "not_found"          // a 404; if the job was never seen, only after not_found_for
	ReasonDisappeared      Reason = "disappeared"        // three 404s in a row after the job was seen
	ReasonUnknownState     Reason = "unknown_state"      // the state was unknown for unknown_for, or result gave no URL
	ReasonUnreachable      Reason = "unreachable"        // the retries were given up, or a certificate does not verify
	ReasonTooLarge         Reason = "too_large"          // a response, an expression or a feed is over a limit
	ReasonRefused          Reason = "refused"            // a network or origin rule forbids the request, or check or result_sink is unknown
	ReasonCheckFailed      Reason = "check_failed"       // a named check's command exited 65 or cannot be run, or its function gave a fatal error
	ReasonSubmitUnknown    Reason = "submit_unknown"     // the submit may have started a job, which cannot be followed
	ReasonCredential       Reason = "credential"         // the worker lacks the credential, or cannot read its secret
	ReasonPaginationStuck  Reason = "pagination_stuck"   // the pages form a loop, or the same page keeps coming
	ReasonTooManyDeletions Reason = "too_many_deletions" // under once, more keys vanished than deletions.at_most allows
)

// The reasons for [HandedOff]. ReasonRequested is also the one for [Cancelled].
const (
	ReasonStalled       Reason = "stalled"       // neither state nor progress changed for stall_after
	ReasonWebhooks      Reason = "webhooks"      // a watch with advice.hand_off advised webhooks
	ReasonUndeliverable Reason = "undeliverable" // the target or the reader did not take the events; the checkpoint keeps them
	ReasonRequested     Reason = "requested"     // someone asked for it
)
