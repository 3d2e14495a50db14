package workflows

import (
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/spec"
)

// stateVersion is the version of the state that continue-as-new carries as a workflow's second argument.
const stateVersion = 2

// pollState is what waits and watches both carry across continue-as-new.
type pollState struct {
	Version     int                  `json:"version"` // 0 on a first run
	Fingerprint string               `json:"fingerprint"`
	Meter       meter.Meter          `json:"meter"`
	Failures    []spec.FailedAttempt `json:"failures,omitempty"`
	Paused      bool                 `json:"paused,omitempty"`
	PollOnce    bool                 `json:"excused,omitempty"` // poll-now lets one poll through the pause
	// Ending is set once polling is over. A watch may outlast it by several runs, while it delivers its pending events.
	Ending *outcome.Ending `json:"ending,omitempty"`
}

// keepLast drops the oldest of a list that has grown past limit.
func keepLast[T any](list []T, limit int) []T {
	return list[max(len(list)-limit, 0):]
}
