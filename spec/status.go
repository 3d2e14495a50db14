package spec

import "time"

// Status is the current state of a run.
type Status struct {
	Kind        Kind              `json:"kind"`
	ID          string            `json:"id"`
	Description string            `json:"description"`
	Labels      map[string]string `json:"labels,omitempty"`
	StartedAt   time.Time         `json:"started_at"`
	// Deadline is zero when there is no time budget.
	Deadline time.Time `json:"deadline,omitzero"`
	Budget   Budget    `json:"budget"`
	Spent    Spent     `json:"spent"`
	// Last is the last observation, or nil if there is none yet.
	Last *Observation `json:"last"`
	// Transitions has the latest changes of class or state, oldest first.
	Transitions []Transition `json:"transitions,omitempty"`
	// NextPollAt is when the next request is due. It is in the past while one is under way, and zero if none will come.
	NextPollAt time.Time `json:"next_poll_at,omitzero"`
	// Held says why the next request is held back beyond its interval, such as a server's Retry-After.
	Held   string `json:"held,omitempty"`
	Paused bool   `json:"paused,omitempty"`
	Timing Timing `json:"timing,omitzero"`
	// Failures has the latest failed attempts, oldest first.
	Failures []FailedAttempt `json:"failures,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	// Submitting is true until a running wait's submit has been accepted. NextPollAt is then the time of the submit.
	Submitting bool `json:"submitting,omitempty"`
	// Job is set for a wait with submit or abandon, once it has a job.
	Job *Job `json:"job,omitempty"`
	// Feed has a watch's totals and watermark.
	Feed   *Feed   `json:"feed,omitempty"`
	Advice *Advice `json:"advice,omitempty"`
	// Refused is the event at which a watch's delivery is stuck, if it is.
	Refused *Refused `json:"refused,omitempty"`
	// Unhealthy is why a watch is unhealthy, if it is.
	Unhealthy string `json:"unhealthy,omitempty"`
	// Members has the status of each of a group's waits, by name. Their receipts omit outputs until the group ends.
	Members map[string]Status `json:"members,omitempty"`
	// Receipt is set once the run has ended.
	Receipt *Receipt `json:"receipt,omitempty"`
}

// Timing says where the time of a wait or watch goes.
type Timing struct {
	// LastRequest is how long the last request took, with its redirects and its body.
	LastRequest Duration `json:"last_request,omitempty"`
	// HeldFor is how long requests that were due have been held back in all: by a rate limit, a server's pacing,
	// a circuit breaker, a slow consumer or a store that is down. Backoffs do not count, nor does a pause on request.
	HeldFor Duration `json:"held_for"`
	// HeldFrom is set if HeldFor is to grow, as it will from that time until the next request is made.
	HeldFrom time.Time `json:"held_from,omitzero"`
}

// Refused is the oldest pending event, while its target does not take it.
type Refused struct {
	// Event is the event's ID, which skip takes.
	Event string `json:"event"`
	// Key is the event's key, shortened if it is long.
	Key   string `json:"key"`
	Cause string `json:"cause"`
	// Rejections counts how often the target has rejected this event on its own. At 0 the target may be down, or the fault may be a later event's.
	Rejections int `json:"rejections,omitempty"`
}

// FailedAttempt is a request that failed and may be tried again.
type FailedAttempt struct {
	At time.Time `json:"at"`
	// Attempt counts the tries of one request, from 1.
	Attempt int    `json:"attempt"`
	Cause   string `json:"cause"`
	// Delay is the least time until the next request.
	Delay Duration `json:"delay"`
}

// Summary is a run's entry in a list. It is kept in the workflow's memo, so reading it needs no worker.
type Summary struct {
	Kind        Kind              `json:"kind"`
	ID          string            `json:"id"`
	Description string            `json:"description"`
	Labels      map[string]string `json:"labels,omitempty"`
	StartedAt   time.Time         `json:"started_at"`
	// Running is false once the workflow has closed. It may have closed with no outcome, as when it was terminated.
	Running bool   `json:"running"`
	Class   Class  `json:"class,omitempty"`
	State   string `json:"state,omitempty"`
	Paused  bool   `json:"paused,omitempty"`
	// Unhealthy is why a running watch is unhealthy, or how a dead one ended if the list asked for those.
	Unhealthy string       `json:"unhealthy,omitempty"`
	Advice    AdviceReason `json:"advice,omitempty"`
	Outcome   Outcome      `json:"outcome,omitempty"`
	Reason    Reason       `json:"reason,omitempty"`
}
