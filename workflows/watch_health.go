package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ailment is something that makes a watch unhealthy if it lasts.
type ailment struct {
	what, cause string
	since       time.Time // zero while it does not hold
	after       spec.Duration
}

func (a ailment) from() time.Time {
	if a.since.IsZero() || a.after == 0 {
		return time.Time{}
	}
	return a.since.Add(a.after.Std())
}

// worstAilment returns the ailment that makes the watch unhealthy first, now or later.
func (w *watcher) worstAilment() (worst ailment) {
	limits, pollsFailing := w.spec.Unhealthy, w.Meter.FailingSince
	if w.Paused {
		pollsFailing = time.Time{}
	}
	for _, a := range [...]ailment{
		{"polls have failed", w.Meter.Failing, pollsFailing, limits.FailingFor},
		{"deliveries have failed", w.Delivery.Cause, w.Delivery.Since, limits.FailingFor},
		{"pokes have failed", w.Poking.Cause, w.Poking.Since, limits.FailingFor},
		{"the inbox has been full", "", w.FullSince, limits.FailingFor},
		{"no event has come", "", times.Latest(w.LastEventAt, w.Meter.StartedAt), limits.SilentFor},
	} {
		if !a.from().IsZero() && (worst.from().IsZero() || a.from().Before(worst.from())) {
			worst = a
		}
	}
	return worst
}

// unhealthy returns the cause, or "".
func (w *watcher) unhealthy(now time.Time) string {
	worst := w.worstAilment()
	if worst.from().IsZero() || now.Before(worst.from()) {
		return ""
	}
	cause := worst.what + " since " + worst.since.Format(time.RFC3339)
	if worst.cause != "" {
		cause += ": " + worst.cause
	}
	return cause
}

// monitor publishes each change of health when it happens, until the run closes. Its timer is left to
// fire in vain rather than moved, as each move would be written to history.
func (w *watcher) monitor(ctx workflow.Context) {
	for !w.closing {
		from, cause := w.worstAilment().from(), w.unhealthy(now(ctx))
		if sick := cause != ""; sick != w.Sick {
			if w.Sick = sick; sick {
				workflow.GetLogger(ctx).Warn("unhealthy", "cause", cause)
			} else {
				workflow.GetLogger(ctx).Info("healthy again")
			}
			w.show(ctx)
		}
		if w.Sick {
			awaitUntil(ctx, time.Time{}, "", func() bool { return w.closing || w.unhealthy(now(ctx)) == "" })
		} else {
			awaitUntil(ctx, from, "health check", func() bool { return w.closing || !times.Earliest(from, w.worstAilment().from()).Equal(from) })
		}
	}
}
