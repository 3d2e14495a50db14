package wait

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/spec"
)

// StepAsRelease1 is Step for replaying what a worker of release 1 decided. It hides all that such a worker did not look at.
func (m *Machine) StepAsRelease1(w *spec.Wait, spend *meter.Meter, attempt meter.Attempt, reading *Reading, now time.Time) StepResult {
	m.Walk.Loops.Release1 = true
	defer func() { m.Walk.Loops.Release1 = false }()
	if reading != nil {
		reading = new(*reading)
		reading.Joined = nil
	}
	return m.step(w, spend, attempt.AsRelease1(), reading, now)
}
