// Package wire holds what clients, workflows and activities send each other. All of it is stored in
// history: a name here never changes, and a new field must read correctly when it is missing.
package wire

import (
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/workflowid"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Workflow types.
const (
	WaitWorkflow  = "pollkeeper.Wait"
	WatchWorkflow = "pollkeeper.Watch"
	GroupWorkflow = "pollkeeper.Group"

	// ForgetWorkflow runs under the ID of a watch that has ended, and removes it from the store.
	ForgetWorkflow = "pollkeeper.Forget"
	// These serve a worker's shifts, and are no runs of a user's.
	RosterWorkflow = "pollkeeper.Roster"
	CountsWorkflow = "pollkeeper.Counts"
)

// NexusService has an operation for waits and one for groups, each named for its kind.
const NexusService = "pollkeeper"

// Activity types.
const (
	PollActivity    = "pollkeeper.Poll"
	SubmitActivity  = "pollkeeper.Submit"
	AbandonActivity = "pollkeeper.Abandon"
	ExpandActivity  = "pollkeeper.Expand"
	WalkActivity    = "pollkeeper.Walk"
	ShiftActivity   = "pollkeeper.Shift"
	DeliverActivity = "pollkeeper.Deliver"
	PokeActivity    = "pollkeeper.Poke"

	ReserveActivity   = "pollkeeper.Reserve"
	RecallActivity    = "pollkeeper.Recall"
	HeartbeatActivity = "pollkeeper.Heartbeat"
)

// Queries.
const (
	StatusQuery      = "status"
	InboxQuery       = "inbox"
	PackedInboxQuery = "inbox-packed"
	EventsQuery      = "events"
	CheckpointQuery  = "checkpoint"
	SpecQuery        = "spec"
	CountsQuery      = "counts" // of CountsWorkflow
)

// Updates.
const (
	AckUpdate     = "ack"
	SkipUpdate    = "skip"
	AttendUpdate  = "attend"
	PushUpdate    = "push"
	ReplayUpdate  = "replay"
	PauseUpdate   = "pause"
	ResumeUpdate  = "resume"
	PollNowUpdate = "poll-now"
	HandOffUpdate = "hand-off"
	SpecUpdate    = "update"
	// KeepPlaceUpdate is a SpecUpdate that may change a watch's url.
	KeepPlaceUpdate = "update-keep-place"
)

// Types of application error.
const (
	// InvalidError refuses a spec or a message.
	InvalidError = "pollkeeper.Invalid"
	// BusyError refuses a message that may be sent again.
	BusyError = "pollkeeper.Busy"
	// EndedError refuses a message to a run that is ending.
	EndedError = "pollkeeper.Ended"
	// OutcomeError ends a workflow under fail_workflow. Its details are the receipt.
	OutcomeError = "pollkeeper.Outcome"
	// RetryError is a failed attempt that Temporal is to try again.
	RetryError = "pollkeeper.Retry"
)

// HeartbeatTimeout bounds how long it takes to notice that an activity's worker has died.
const HeartbeatTimeout = 10 * time.Second

const workflowPrefix = "pollkeeper."

// WorkflowTypes returns the names of the workflows that run specs.
func WorkflowTypes() []string { return []string{WaitWorkflow, WatchWorkflow, GroupWorkflow} }

// WorkflowOf returns the workflow type that runs a kind of spec.
func WorkflowOf(kind spec.Kind) string {
	return workflowPrefix + strings.ToUpper(string(kind[:1])) + string(kind[1:])
}

// KindOf returns the kind of spec that a workflow type runs, or "" if it is not one of ours.
func KindOf(workflowType string) spec.Kind {
	if !slices.Contains(WorkflowTypes(), workflowType) {
		return ""
	}
	return spec.Kind(strings.ToLower(strings.TrimPrefix(workflowType, workflowPrefix)))
}

// MemberID returns the workflow ID of a group's member.
func MemberID(group, name string) string { return workflowid.Member(group, name) }

// SearchAttributes are the Keyword search attributes that a worker may opt in to.
var SearchAttributes = [...]string{"PollkeeperKind", "PollkeeperClass", "PollkeeperOutcome", "PollkeeperOrigin"}

// MemoKey is where a workflow's memo holds its Memo.
const MemoKey = "pollkeeper"

// Memo is what can be read of a run without a worker.
type Memo struct {
	spec.Summary
	Fingerprint string `json:"fingerprint"`
	Store       bool   `json:"store,omitempty"` // the watch's events are in a store, and EventsQuery reads them
}

// WatchDied reports whether a run is a watch that ended because it could not read its API or hand on its events.
func (m Memo) WatchDied() bool {
	return m.Kind == spec.KindWatch && (m.Outcome == spec.ObservationError || m.Reason == spec.ReasonUndeliverable)
}

// Metrics, as a Temporal metrics handler is given them. An exporter may add a suffix such as _total.
const (
	RequestsMetric        = "pollkeeper_requests"
	RequestDurationMetric = "pollkeeper_request_duration"
	BreakerOpenMetric     = "pollkeeper_breaker_open"
	ShiftsMetric          = "pollkeeper_shifts_running"
	OutcomesMetric        = "pollkeeper_outcomes"
	DeliveredMetric       = "pollkeeper_events_delivered"
	DeliveryLagMetric     = "pollkeeper_delivery_lag"
)
