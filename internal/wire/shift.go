package wire

import (
	"strconv"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/packed"
)

const (
	// LeaseTime is the timeout of a roster's heartbeat. A worker makes no request for its shifts once the last
	// heartbeat that Temporal acknowledged is this old.
	LeaseTime = 12 * time.Second
	// PlaceTime is how long a run may use a place that it was given. On a busy worker its next task can wait for minutes.
	PlaceTime = 5 * time.Minute
	// ShiftStartTimeout is how long a worker may take to pick up a shift or a recall from its own task queue.
	ShiftStartTimeout = 15 * time.Second
	// RosterPrefix begins the ID of each roster, and the name of each worker's own task queue.
	RosterPrefix = "pollkeeper-worker-"
)

// ReserveInput is the input of the Reserve activity.
type ReserveInput struct {
	Due time.Time `json:"due"` // of the run's next request
}

// ReserveResult is the result of the Reserve activity.
type ReserveResult struct {
	Place *Place `json:"place,omitempty"`
	// Soon says that there is no place only because Temporal has yet to record it.
	Soon bool `json:"soon,omitempty"`
}

// Place says that a run is listed on a worker's roster, so that it will hear if that worker is lost.
type Place struct {
	Roster string    `json:"roster"` // its workflow ID
	Queue  string    `json:"queue"`  // the worker's own
	Until  time.Time `json:"until"`  // the last moment to start a shift
}

// ShiftName returns the activity ID of a run's nth shift. It names the roster, for whoever describes the run.
func (p Place) ShiftName(n int) string { return strconv.Itoa(n) + "@" + p.Roster }

// RosterOf returns the roster that a shift's activity ID names, or "" for any other activity's.
func RosterOf(activityID string) string {
	_, roster, _ := strings.Cut(activityID, "@")
	return roster
}

// CountsID returns the ID of the workflow that answers CountsQuery for a roster's shifts.
func CountsID(roster string) string { return roster + "/counts" }

// ShiftInput is the input of a shift.
type ShiftInput struct {
	run.Snapshot
	meter.Allowance
	Meter meter.Meter `json:"meter"`
	// Followed ends the shift as soon as its job has made progress, because a workflow waits to hear of that.
	Followed bool `json:"followed,omitempty"`
}

// ShiftResult is the result of a shift: the run's state and meter, moved on by the shift's quiet polls.
type ShiftResult struct {
	run.State
	Meter meter.Meter `json:"meter,omitzero"`
	// Reply ended the shift by not being quiet. It is left for the workflow to record.
	Reply *run.Reply `json:"reply,omitempty"`
	// Place lets the next shift follow at once. It is nil if the worker is stopping.
	Place *Place `json:"place,omitempty"`

	// With Declined or LostAt, there is no state, meter or reply.
	Declined bool      `json:"declined,omitempty"` // the worker is full
	LostAt   time.Time `json:"lost_at,omitzero"`   // the worker is lost, and its lease ran out at this time
	Failure  string    `json:"failure,omitempty"`  // goes with LostAt if the worker is well, but the shift broke down then
}

// RosterInput is the input of a roster's workflow.
type RosterInput struct {
	Queue string `json:"queue"` // the worker's own
}

// RosterHeartbeat is the heartbeat of a roster, and the result of its activity.
type RosterHeartbeat struct {
	At   time.Time `json:"at"` // when it was sent
	Runs []byte    `json:"runs,omitempty"`
}

// PackRuns returns workflow IDs in the form of RosterHeartbeat.Runs.
func PackRuns(ids []string) []byte {
	var data []byte
	for _, id := range ids {
		data = packed.AppendBytes(data, []byte(id))
	}
	return packed.Compress(data)
}

// IDs returns the workflow IDs that the heartbeat lists.
func (h RosterHeartbeat) IDs() (ids []string, _ error) {
	r := packed.Open(h.Runs)
	for r.More() {
		ids = append(ids, string(r.Bytes()))
	}
	return ids, r.Err()
}
