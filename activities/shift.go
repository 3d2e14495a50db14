package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// defaultMaxShifts leaves a quarter of a default worker's 1,000 activity slots free.
	defaultMaxShifts = 750
	// cancelGrace lets a request in flight finish when steering ends a shift.
	cancelGrace = time.Second
	// A shift whose job is making progress ends after this long, so that the workflow hears of it.
	progressInterval = time.Minute
)

// stepper runs a wait's or watch's own step function on the state that a shift was lent.
type stepper interface {
	kind() spec.Kind
	endpoint() *spec.Endpoint
	next(now time.Time) reader
	// absorb steps a copy of the state, and keeps it if the poll was quiet. If not, it fills in what the result needs.
	absorb(reply wire.Reply, now time.Time) (quiet bool)
	// describe adds the subject's own part to a heartbeat, and reports whether the job has moved during the shift.
	describe(*wire.Progress) (moved bool)
}

// shift polls for as long as nothing happens, and writes no history meanwhile. It never fails and is
// never retried: however it ends, it returns what it spent.
func (a *activities) shift(ctx context.Context, in wire.ShiftInput) (wire.ShiftResult, error) {
	select {
	case a.shifts <- struct{}{}:
		defer func() { <-a.shifts }()
	default:
		return wire.ShiftResult{Declined: true}, nil
	}
	clock, result := newClock(ctx, in.Now), &wire.ShiftResult{Lent: in.Lent}
	subject, spend := stepperOf(in, result), &result.Meter
	defer a.metrics.shiftBegan(ctx)()
	sent := a.requestMetrics(ctx, subject.endpoint().URL)

	ctx, pulse := keepAlive(ctx, wire.Progress{})
	defer pulse.stop()
	requests, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelGrace, abort) })()

	for until := in.Until; spend.Requests-in.Meter.Requests < in.Polls; {
		now := clock.now()
		due, ending := spend.Next(subject.kind(), subject.endpoint(), now)
		progress := wire.Progress{Spent: spend.Spent(now), NextPollAt: due, Held: spend.Held(now)}
		if subject.describe(&progress) {
			until = times.Earliest(until, clock.base.Add(progressInterval))
		}
		pulse.progress.Store(&progress)
		pulse.crowded.Store(len(a.shifts) > crowdOfShifts)
		if ending != nil || !times.Latest(due, now).Before(until) || spend.Gap > meter.MaxShiftGap || !sleepInShift(ctx, due.Sub(now)) {
			break
		}

		reply := a.try(requests, subject.next(clock.now()), spend, clock)
		sent.count(reply.Attempt)
		if reply.Result == meter.Deferred && !reply.Outage && reply.Pause == 0 && reply.Hold <= meter.MaxShiftGap {
			spend.Record(subject.endpoint(), reply.Attempt, clock.now())
		} else if !subject.absorb(reply, clock.now()) {
			preview := *spend
			logFailure(ctx, subject.endpoint(), preview.Record(subject.endpoint(), reply.Attempt, clock.now()).Failure)
			result.Reply = &reply
			break
		}
	}
	return *result, nil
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
