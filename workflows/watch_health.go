package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

// atOnce is the time after which a problem that needs no patience makes a watch unhealthy. It is not 0, which means never.
const atOnce = spec.Duration(time.Nanosecond)

const pollsFailed = "polls have failed"

// problem is something that makes a watch unhealthy if it lasts.
type problem struct {
	what, cause string
	since       time.Time // zero while there is no such problem
	after       spec.Duration
}

// from returns when the problem makes the watch unhealthy, or the zero time if it never will.
func (a problem) from() time.Time {
	if a.since.IsZero() || a.after == 0 {
		return time.Time{}
	}
	return a.since.Add(a.after.Std().Truncate(time.Microsecond))
}

// problems returns all that could make the watch unhealthy, whether or not it has begun.
func (w *watcher) problems() []problem {
	limits, pollsFailing := w.Spec.Unhealthy, w.Meter.FailingSince
	if w.Paused {
		pollsFailing = time.Time{}
	}
	return append(w.storage.problems(), []problem{
		{pollsFailed, w.Meter.Failing, pollsFailing, limits.FailingFor},
		{"deliveries have failed", w.Delivery.Cause, w.Delivery.Since, limits.FailingFor},
		{"pokes have failed", w.Poking.Cause, w.Poking.Since, limits.FailingFor},
		{"the inbox has been full", "", w.FullSince, limits.FailingFor},
		{"no event has come", "", times.Latest(w.LastEventAt, w.Meter.StartedAt), limits.SilentFor},
	}...)
}

// failing leaves out a full inbox and silence, which have no cause because nothing has failed.
func (w *watcher) failing() []problem {
	return slices.DeleteFunc(w.problems(), func(a problem) bool { return a.since.IsZero() || a.cause == "" })
}

// firstProblem returns the problem that makes the watch unhealthy first, now or later.
func (w *watcher) firstProblem() (worst problem) {
	for _, a := range w.problems() {
		if !a.from().IsZero() && (worst.from().IsZero() || a.from().Before(worst.from())) {
			worst = a
		}
	}
	return worst
}

// unhealthy returns the cause, or "".
func (w *watcher) unhealthy(now time.Time) string {
	worst := w.firstProblem()
	if worst.from().IsZero() || now.Before(worst.from()) {
		return ""
	}
	cause := worst.what + " since " + worst.since.Format(time.RFC3339)
	if worst.cause != "" {
		cause += ": " + worst.cause
	}
	return cause
}

// monitor publishes each change of health when it happens, until the run closes. When a problem goes away, the
// timer is left to fire with no effect, because each change of a timer would be written to history.
func (w *watcher) monitor(ctx workflow.Context) {
	for w.phase() != closing {
		from, cause := w.firstProblem().from(), w.unhealthy(now(ctx))
		if (cause != "") != w.LoggedUnhealthy {
			if w.LoggedUnhealthy = cause != ""; w.LoggedUnhealthy {
				workflow.GetLogger(ctx).Warn("unhealthy", "cause", cause)
			} else {
				workflow.GetLogger(ctx).Info("healthy again")
			}
			w.show(ctx)
		}
		if w.LoggedUnhealthy {
			awaitUntil(ctx, time.Time{}, "", func() bool { return w.phase() == closing || w.unhealthy(now(ctx)) == "" })
		} else {
			awaitUntil(ctx, from, "health check", func() bool { return w.phase() == closing || !times.Earliest(from, w.firstProblem().from()).Equal(from) })
		}
	}
}
