package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/text"
)

// awaitUntil blocks until done holds, the time comes, or ctx is cancelled. The zero time never comes.
// Unlike workflow.AwaitWithTimeout it leaves no timer running.
func awaitUntil(ctx workflow.Context, at time.Time, summary string, done func() bool) {
	if at.IsZero() {
		_ = workflow.Await(ctx, done) // callers look at ctx themselves
		return
	}
	if done() || !at.After(now(ctx)) {
		return
	}
	timerCtx, cancel := workflow.WithCancel(ctx)
	defer cancel()
	// The server keeps timers to the millisecond, and must not fire this one early.
	timer := workflow.NewTimerWithOptions(timerCtx, (at.Sub(now(ctx)) + time.Millisecond - 1).Truncate(time.Millisecond), workflow.TimerOptions{Summary: summary})
	_ = workflow.Await(ctx, func() bool { return timer.IsReady() || done() })
}

// causeOf returns an activity's or child's error without Temporal's wrapping.
func causeOf(err error) string {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && !temporal.IsTimeoutError(err) {
		return text.Clip(failure.Message(), 500)
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return text.Clip(err.Error(), 500)
}
