package wire

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Lent is the state that a workflow lends to a shift, and gets back moved on by the shift's quiet polls.
// It has a machine, or a cursor and a tally whose totals start from 0.
type Lent struct {
	Meter   meter.Meter   `json:"meter"`
	Machine *wait.Machine `json:"machine,omitempty"`
	Cursor  *feed.Cursor  `json:"cursor,omitempty"`
	Stats   *feed.Stats   `json:"tally,omitempty"`
}

// ShiftInput is the input of the Shift activity. One of the specs is set, as written.
type ShiftInput struct {
	Lent
	meter.Allowance
	Now   time.Time   `json:"now"`
	Wait  *spec.Wait  `json:"wait,omitempty"`
	Watch *spec.Watch `json:"watch,omitempty"`
}

// ShiftResult is the result of the Shift activity.
type ShiftResult struct {
	Lent
	Declined bool `json:"declined,omitempty"` // the worker is full; nothing else is set
	// Reply ended the shift by not being quiet. It is left for the workflow to record.
	Reply   *Reply     `json:"reply,omitempty"`
	Request *feed.Task `json:"request,omitempty"` // that a watch's reply answers
}
