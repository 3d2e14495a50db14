package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	// Most activities end before their first heartbeat, and so never pay for one.
	heartbeatEvery = time.Second
	// stopGrace is how long work in flight may go on once the worker is stopping.
	stopGrace = 2 * time.Second
)

// heartbeat tells Temporal that an activity is alive, until it is stopped.
type heartbeat struct {
	progress wire.Progress
	cancel   context.CancelFunc
	done     chan struct{}
}

// keepAlive starts a heartbeat. Its context ends soon after the worker begins to stop, while a result can still be sent.
func keepAlive(ctx context.Context, progress wire.Progress) (context.Context, *heartbeat) {
	return keepAliveFor(ctx, progress, stopGrace)
}

func keepAliveFor(ctx context.Context, progress wire.Progress, grace time.Duration) (context.Context, *heartbeat) {
	ctx, cancel := context.WithCancel(ctx)
	h := &heartbeat{progress: progress, cancel: cancel, done: make(chan struct{})}
	go h.beat(ctx, grace)
	return ctx, h
}

func (h *heartbeat) beat(ctx context.Context, grace time.Duration) {
	defer close(h.done)
	timer := time.NewTimer(heartbeatEvery)
	defer timer.Stop()
	for stopping := activity.GetWorkerStopChannel(ctx); ; {
		select {
		case <-timer.C:
			timer.Reset(heartbeatEvery)
			activity.RecordHeartbeat(context.WithoutCancel(ctx), h.progress)
		case <-stopping:
			stopping = nil
			time.AfterFunc(grace, h.cancel)
		case <-ctx.Done():
			return
		}
	}
}

// stop returns once no further heartbeat can overwrite the caller's own.
func (h *heartbeat) stop() {
	h.cancel()
	<-h.done
}

// clock tells the time as the Temporal server does, so a worker's skew moves no deadline.
type clock struct{ base, started time.Time }

func newClock(ctx context.Context, workflowNow time.Time) clock {
	return clock{base: times.Latest(workflowNow, activity.GetInfo(ctx).StartedTime).UTC(), started: time.Now()}
}

func (c clock) now() time.Time { return c.base.Add(time.Since(c.started)) }
