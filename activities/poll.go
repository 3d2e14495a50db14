package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// A backoff that ends later than this is left to the workflow's timers, so that an update such as pause can interrupt it.
const maxRetrySpan = 10 * time.Second

// poll makes one try of a request. It returns an error only to have Temporal try again; every other
// end is a result, so that the workflow learns exactly what was spent.
func (a *activities) poll(ctx context.Context, in wire.PollInput) (wire.PollResult, error) {
	clock, poller := newClock(ctx, in.Now), in.Poller()
	e, spend := poller.Endpoint(), in.Meter
	earlier := earlierTries(ctx)
	spend.ChargeEarlierTries(e, earlier.Failures, earlier.Lost)

	tryCtx, heartbeat := keepAlive(ctx, wire.Progress{Failures: earlier.Failures, Spent: spend.Spent(clock.now())})
	reply := a.try(tryCtx, poller, &spend, clock.now)
	heartbeat.stop()
	a.requestMetrics(workerHandler(ctx), e.Address()).count(reply.Attempt)

	now := clock.now()
	entry := spend.Record(e, reply.Attempt, now)
	logFailure(ctx, e, entry.Failure)

	triesLeft := int(activity.GetInfo(ctx).Attempt) < in.Tries && !entry.PollFailed
	plainFailure := reply.Result == meter.Failed && !reply.Unsent && reply.Pause == 0
	soon := spend.NotBefore.Sub(in.Now) <= maxRetrySpan && spend.Overdue(e, spend.NotBefore) == nil
	if !triesLeft || !plainFailure || !soon || ctx.Err() != nil {
		return wire.PollResult{EarlierTries: earlier, Reply: reply}, nil
	}
	activity.RecordHeartbeat(ctx, wire.Progress{
		Failures:   append(earlier.Failures, *entry.Failure),
		Spent:      spend.Spent(now),
		NextPollAt: spend.NotBefore,
		Held:       spend.Held(now),
		Timing:     spend.Times(now),
	})
	return wire.PollResult{}, temporal.NewApplicationErrorWithOptions(reply.Explained(), wire.RetryError, temporal.ApplicationErrorOptions{
		NextRetryDelay: spend.NotBefore.Sub(now),
		Category:       temporal.ApplicationErrorCategoryBenign,
	})
}

// earlierTries counts by Temporal's attempt number, which cannot be lost. The heartbeat only says
// which of those tries are known to have been made.
func earlierTries(ctx context.Context) wire.EarlierTries {
	var progress wire.Progress
	if !activity.HasHeartbeatDetails(ctx) || activity.GetHeartbeatDetails(ctx, &progress) != nil {
		progress.Failures = nil
	}
	tries := int(activity.GetInfo(ctx).Attempt) - 1
	known := progress.Failures[:min(len(progress.Failures), tries)]
	return wire.EarlierTries{Failures: known, Lost: tries - len(known)}
}

func logFailure(ctx context.Context, e *spec.Endpoint, failure *spec.FailedAttempt) {
	if failure != nil {
		activity.GetLogger(ctx).Warn("attempt failed",
			"url", weburl.Display(e.Address()), "try", failure.Attempt, "cause", failure.Cause, "next_in", failure.Delay.String())
	}
}
