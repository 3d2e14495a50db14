package activities

import (
	"bytes"
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	// defaultMaxShifts leaves a quarter of a default worker's 1,000 activity slots free.
	defaultMaxShifts = 750
	// cancelGrace lets a request in flight finish when an update ends a shift.
	cancelGrace = time.Second
	// A shift whose job is making progress ends after this long, so that the workflow hears of it.
	progressInterval = time.Minute
)

// shift polls for as long as nothing happens, and writes no history meanwhile. It never fails and is
// never retried: however it ends, it returns what it spent.
func (a *activities) shift(ctx context.Context, in wire.ShiftInput) (wire.ShiftResult, error) {
	select {
	case a.shifts <- struct{}{}:
		defer func() { <-a.shifts }()
	default:
		return wire.ShiftResult{Declined: true}, nil
	}
	clock, poller, spend := newClock(ctx, in.Now), in.Poller(), new(in.Meter)
	began, _ := poller.Observe()
	defer a.metrics.shiftBegan(ctx)()
	sent := a.requestMetrics(ctx, poller.Endpoint().URL)

	ctx, heartbeat := keepAlive(ctx, wire.Progress{})
	defer heartbeat.stop()
	requests, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, abort) })()

	for until := in.Until; spend.Requests-in.Meter.Requests < in.Polls; {
		now := clock.now()
		due, ending := spend.Next(poller.Kind(), poller.Endpoint(), now)
		progress := wire.Progress{Spent: spend.Spent(now), NextPollAt: due, Held: spend.Held(now)}
		if progress.Last, progress.Feed = poller.Observe(); !bytes.Equal(progress.Last.Progress, began.Progress) {
			until = times.Earliest(until, clock.base.Add(progressInterval))
		}
		heartbeat.progress.Store(&progress)
		heartbeat.crowded.Store(len(a.shifts) > crowdOfShifts)
		if ending != nil || !times.Latest(due, now).Before(until) || spend.Gap > meter.MaxShiftGap || !sleepInShift(ctx, due.Sub(now)) {
			break
		}

		poller.Next(spend, clock.now())
		reply := a.try(requests, poller, spend, clock)
		sent.count(reply.Attempt)
		if reply.Result == meter.Deferred && !reply.Outage && reply.Pause == 0 && reply.Hold <= meter.MaxShiftGap {
			spend.Record(poller.Endpoint(), reply.Attempt, clock.now())
			continue
		}
		before := wire.ShiftResult{State: poller.State(), Meter: *spend, Reply: &reply}
		if step := poller.Step(spend, reply, clock.now()); !step.Quiet {
			logFailure(ctx, poller.Endpoint(), step.Failure)
			return before, nil
		}
	}
	return wire.ShiftResult{State: poller.State(), Meter: *spend}, nil
}

// sleepInShift sleeps, and reports whether the shift may go on.
func sleepInShift(ctx context.Context, d time.Duration) bool {
	stopping := activity.GetWorkerStopChannel(ctx)
	select {
	case <-time.After(d):
	case <-ctx.Done():
	case <-stopping:
	}
	select {
	case <-stopping:
		return false
	default:
		return ctx.Err() == nil
	}
}
