package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (l *loop) paused() bool { return l.state.Paused && !l.state.PollOnce }

// awaitRelease sleeps while the run is paused or its owner holds it. The owner's hold counts as time held back from when the request is due.
func (l *loop) awaitRelease(ctx workflow.Context, due time.Time) {
	if !l.paused() {
		l.heldFrom = times.Latest(due, now(ctx))
	}
	l.sleep(ctx, time.Time{}, "deadline", func() bool { return l.hold() == "" })
	l.state.Meter.Timing.HeldFor += l.heldByOwner(now(ctx))
	l.heldFrom = time.Time{}
}

// heldByOwner returns how long the owner's present hold has kept a request back.
func (l *loop) heldByOwner(now time.Time) time.Duration {
	if l.heldFrom.IsZero() {
		return 0
	}
	return max(now.Sub(l.heldFrom), 0)
}

// timing returns the meter's timing, with the owner's present hold added.
func (l *loop) timing(now time.Time) spec.Timing {
	timing := l.state.Meter.Times(now)
	timing.HeldFor += spec.Duration(l.heldByOwner(now).Round(time.Millisecond))
	switch {
	case l.paused(), l.state.Ending != nil:
		timing.HeldFrom = time.Time{}
	case !l.heldFrom.IsZero():
		timing.HeldFrom = times.Earliest(timing.HeldFrom, times.Latest(l.heldFrom, now))
	}
	return timing
}
