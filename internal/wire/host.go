package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Signals from a host, which is a user's workflow that has started a run.
const (
	ChangesSignal = "pollkeeper.changes" // a ChangesRequest, to a wait
	ReadSignal    = "pollkeeper.read"    // a ReadRequest, to a watch
)

// ChangeSignal names the signal by which a host gets each Change of the wait with that first run.
func ChangeSignal(runID string) string { return "pollkeeper.change/" + runID }

// ChangesRequest lets a wait send its parent some changes.
type ChangesRequest struct {
	Signal string        `json:"signal"`
	Count  int           `json:"count"`
	Gap    time.Duration `json:"gap"` // the least time before a change that is only of progress
}

// Change is a wait's answer to a ChangesRequest.
type Change struct {
	Observation *spec.Observation `json:"observation"`
	Left        int               `json:"left"` // how many more the request allows
}

// IsChange reports whether next has another state or progress than last. Either may be nil.
func IsChange(last, next *spec.Observation) bool {
	return IsNewState(last, next) || next != nil && !bytes.Equal(last.Progress, next.Progress)
}

// IsNewState reports whether next has another class or state than last. Either may be nil.
func IsNewState(last, next *spec.Observation) bool {
	return next != nil && (last == nil || last.Class != next.Class || last.State != next.State)
}

// Host names a workflow through all its runs.
type Host struct {
	ID         string `json:"id"`
	FirstRunID string `json:"first_run_id"`
}

// ReadRequest acknowledges what a subscriber has read, and asks for one Reading.
type ReadRequest struct {
	Host         Host      `json:"host"`
	RunStartedAt time.Time `json:"run_started_at"` // tells a late request of an earlier run
	Signal       string    `json:"signal"`
	After        string    `json:"after,omitempty"`  // the ID of the last event that was read
	Cancel       bool      `json:"cancel,omitempty"` // no more are wanted, and the watch is to end
}

// Reading is a watch's answer to a ReadRequest. It has no events if the watch is about to end.
type Reading struct {
	Events []spec.Event `json:"events,omitempty"`
}

// CheckSubscribed says why a watch cannot have a subscriber.
func CheckSubscribed(watch *spec.Watch) error {
	switch {
	case watch.Deliver != spec.Deliver{}:
		return errors.New("deliver: the events go to the workflow that subscribes; remove this")
	case watch.Wake != spec.Wake{}:
		return errors.New("wake: the events go to the workflow that subscribes; remove this")
	}
	return nil
}

// Activities that fail until a workflow has ended. Temporal's retries write no history, so waiting this way costs none.
const (
	// HostEndActivity takes a Host.
	HostEndActivity = "pollkeeper.HostEnd"
	// WatchEndActivity takes the ID of a watch that the calling workflow has started, and returns its receipt.
	WatchEndActivity = "pollkeeper.WatchEnd"
)

// ConflictError is the type of the error that Conflict returns.
const ConflictError = "pollkeeper.Conflict"

// Conflict says that the ID for a subscriber's watch is taken.
func Conflict(id string) error {
	return temporal.NewNonRetryableApplicationError(fmt.Sprintf("the ID %q belongs to another workflow; choose another id", id), ConflictError, nil)
}

// UntilEnded returns the options for HostEndActivity and WatchEndActivity.
func UntilEnded(summary string) workflow.ActivityOptions {
	return workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: HeartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 30 * time.Second},
	}
}

// HasServer is false in the SDK's test environment, where an activity that uses its client ends the process.
func HasServer(ctx workflow.Context) bool { return workflow.GetInfo(ctx).GetCurrentHistoryLength() > 0 }

// OriginalRunID returns the run's ID as it was before any reset. The SDK's test environment sets only the present one.
func OriginalRunID(ctx workflow.Context) string {
	info := workflow.GetInfo(ctx)
	return cmp.Or(info.OriginalRunID, info.WorkflowExecution.RunID)
}
