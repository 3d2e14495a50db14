package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/pollkeeper/pollkeeper/internal/decide/job"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// submitStopGrace is longer than stopGrace, because a submit that is cut short loses its job. It leaves the
// result time to be sent before the stop timeout of our own workers, which is 8 s.
const submitStopGrace = 7 * time.Second

// submit makes one try of the request that starts a job. Once that is sent, neither a cancel nor the deadline cuts it short.
func (a *activities) submit(ctx context.Context, in wire.JobInput) (job.Submitted, error) {
	clock, w := newClock(ctx, in.Now), in.Spec.WithDefaults()
	if activity.GetInfo(ctx).Attempt > 1 || activity.HasHeartbeatDetails(ctx) { // an operator has reset or unpaused the activity
		return job.SubmitLost("Temporal ran the activity again"), nil
	}
	activity.RecordHeartbeat(ctx, wire.Progress{Spent: in.Meter.Spent(clock.now())}) // this also learns of a cancel
	if ctx.Err() != nil || in.Meter.Overdue(&w.Endpoint, clock.now()) != nil {
		return job.Submitted{Attempt: meter.Attempt{Result: meter.Interrupted, Unsent: true}}, nil
	}
	if reply, late := in.Job.TooLate(clock.now()); late {
		return reply, nil
	}
	for _, request := range job.LaterRequests(&w) {
		if err := a.client.Permits(request); err != nil {
			return job.SubmitFailure(err), nil
		}
	}

	ctx, heartbeat := keepAliveFor(context.WithoutCancel(ctx), wire.Progress{Spent: in.Meter.Spent(clock.now())}, submitStopGrace)
	defer heartbeat.stop()
	in.Meter.AllowOneRequest(&w.Endpoint, clock.now())
	submitter := &run.Submitter{Spec: &w, Job: in.Job}
	attempt := a.try(ctx, submitter, &in.Meter, clock.now).Attempt
	a.requestMetrics(workerHandler(ctx), w.Submit.URL).count(attempt)
	if accepted := submitter.Result.Accepted; accepted != nil { // if the result is lost, this line is all that names the job
		activity.GetLogger(ctx).Info("job submitted", "url", weburl.Display(accepted.URL))
	}
	submitter.Result.Attempt = attempt
	return submitter.Result, nil
}

// abandon makes one try of the request that stops a job.
func (a *activities) abandon(ctx context.Context, in wire.JobInput) (meter.Attempt, error) {
	clock, w := newClock(ctx, in.Now), in.Spec.WithDefaults()
	ctx, heartbeat := keepAlive(ctx, wire.Progress{Spent: in.Meter.Spent(clock.now())})
	defer heartbeat.stop()
	attempt := a.try(ctx, run.Abandoner{Spec: &w, Job: in.Job, Kept: in.Kept}, &in.Meter, clock.now).Attempt
	a.requestMetrics(workerHandler(ctx), w.URL).count(attempt)
	return attempt, nil
}
