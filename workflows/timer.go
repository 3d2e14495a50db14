package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"
)

// awaitUntil blocks until done is true, the time comes, or ctx is cancelled. The zero time never comes.
// Unlike workflow.AwaitWithTimeout it leaves no timer running.
func awaitUntil(ctx workflow.Context, at time.Time, summary string, done func() bool) {
	if at.IsZero() {
		_ = workflow.Await(ctx, done) // callers check ctx themselves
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

func now(ctx workflow.Context) time.Time { return workflow.Now(ctx).UTC() }
