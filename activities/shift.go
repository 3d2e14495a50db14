package activities

import (
	"cmp"
	"context"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/shift"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// defaultMaxShifts keeps a worker's shifts within about a gigabyte.
const defaultMaxShifts = 20_000

func (c Config) maxShifts() int { return cmp.Or(c.MaxShifts, defaultMaxShifts) }

// beginShift returns how a shift makes its requests, and what it calls when it is over.
func (a *activities) beginShift(ctx context.Context, sharedQueue string, in run.Snapshot) (shift.TryFunc, func()) {
	handler := a.metrics.shiftHandler(ctx, sharedQueue)
	sent := a.requestMetrics(handler, in.URL())
	if in.Counts != nil {
		return a.tryInStore(sent), a.metrics.shiftBegan(handler)
	}
	return func(ctx context.Context, p run.Poller, spend *meter.Meter, now func() time.Time) run.Reply {
		reply := a.try(ctx, p, spend, now)
		if sent.count(reply.Attempt); reply.Result == meter.Failed {
			logFailure(ctx, p.Endpoint(), new(*spend).Record(p.Endpoint(), reply.Attempt, now()).Failure)
		}
		return reply
	}, a.metrics.shiftBegan(handler)
}

// declineShift answers a shift that a workflow of release 1 left on the shared task queue. The run goes on with timers for a while.
func declineShift(context.Context, wire.ShiftInput) (wire.ShiftResult, error) {
	return wire.ShiftResult{Declined: true}, nil
}
