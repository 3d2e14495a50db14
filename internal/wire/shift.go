package wire

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
)

// ShiftInput is the input of the Shift activity.
type ShiftInput struct {
	run.Snapshot
	meter.Allowance
	Meter meter.Meter `json:"meter"`
	Now   time.Time   `json:"now"`
}

// ShiftResult is the result of the Shift activity: the run's state and meter, moved on by the shift's quiet polls.
type ShiftResult struct {
	run.State
	Meter    meter.Meter `json:"meter"`
	Declined bool        `json:"declined,omitempty"` // the worker is full; nothing else is set
	// Reply ended the shift by not being quiet. It is left for the workflow to record.
	Reply *run.Reply `json:"reply,omitempty"`
}
