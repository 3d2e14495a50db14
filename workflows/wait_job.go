package workflows

import (
	"errors"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/job"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// prepareJob gives a first run its idempotency key, and sets aside what an abandon needs.
func (w *waiter) prepareJob(ctx workflow.Context) {
	if w.written.Abandon != nil {
		w.Meter.SetAside = spec.AbandonRequests
	}
	if info := workflow.GetInfo(ctx); w.written.Submit != nil && w.Job.Key == "" {
		// A reset keeps the original run's ID, so the run that it makes sends the same key.
		w.Job.Key = uuid.NewSHA1(uuid.NameSpaceURL, []byte(info.WorkflowExecution.ID+"/"+info.OriginalRunID)).String()
	}
}

// poll starts the job, if that is still to do, and otherwise asks how it is doing.
func (w *waiter) poll(ctx workflow.Context) {
	if !w.Job.MustSubmit(&w.Spec) {
		w.loop.poll(ctx)
		return
	}
	var reply job.Submitted
	began := now(ctx)
	if lost := w.sendOnce(ctx, wire.SubmitActivity, "submit", &reply); lost != nil {
		reply = job.Submitted{Attempt: *lost, Uncertain: !lost.Unsent}
	}
	entry := w.Job.StepSubmit(&w.Spec, &w.Meter, reply, began, now(ctx))
	w.noteFailure(ctx, entry)
	if w.end(entry.Ending); reply.Accepted != nil {
		w.Machine.Kept = reply.Kept
		w.Adopt(w.Job.Bind(w.written))
	}
}

// sendOnce runs an activity that makes one try, and that Temporal never repeats. If that gives no result, it returns the attempt to record.
func (w *waiter) sendOnce(ctx workflow.Context, activity, summary string, result any) *meter.Attempt {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:                summary,
		ScheduleToStartTimeout: w.backstop(ctx),
		StartToCloseTimeout:    w.Spec.Poll.Timeout.Std() + attemptOverhead,
		HeartbeatTimeout:       wire.HeartbeatTimeout,
		WaitForCancellation:    true,
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	input := wire.JobInput{Spec: w.Job.Bind(w.written), Job: w.Job, Kept: w.Machine.Kept, Now: now(ctx), Meter: w.Meter}
	input.Spec.Meta = spec.Meta{}
	err := workflow.ExecuteActivity(ctx, activity, input).Get(ctx, result)
	timeout, timedOut := errors.AsType[*temporal.TimeoutError](err)
	failure, failed := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case err == nil:
		return nil
	case temporal.IsCanceledError(err), timedOut && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START: // no worker took it
		return &meter.Attempt{Result: meter.Interrupted, Unsent: true}
	case failed && failure.Type() == "ActivityNotRegisteredError":
		return &meter.Attempt{Result: meter.Failed, Unsent: true, Cause: "a worker of an earlier release took it"}
	}
	w.Meter.Inexact = true
	return &meter.Attempt{Result: meter.Failed, Cause: "the worker did not report back: " + causeOf(err)}
}

func (w *waiter) noteFailure(ctx workflow.Context, entry meter.Entry) {
	if failure := entry.Failure; failure != nil {
		workflow.GetLogger(ctx).Warn("attempt failed", "try", failure.Attempt, "cause", failure.Cause, "next_in", failure.Delay.String())
		w.noteFailures(*failure)
	}
}

// abandon stops the job of a wait that has given up on it, unless one last look shows that the job has ended.
func (w *waiter) abandon(ctx workflow.Context) {
	if !w.Job.MustAbandon(&w.Spec, &w.Machine, w.Ending) {
		return
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	w.abandoning = true
	w.request(ctx, func(ctx workflow.Context) {
		if w.Ending = job.AfterLook(w.Ending, w.look(ctx)); w.Machine.JobHasEnded() {
			return
		}
		w.Meter.SetAside = 0
		w.Meter.BeginOtherRequest()
		if whyNot := w.persist(ctx, "abandon", w.tryAbandon); whyNot != "" {
			w.Job.NotAbandoned = whyNot
		}
	})
	w.abandoning, w.Meter.Overtime = false, time.Time{}
	awaitHandlers(ctx)
}

// look polls once more, and returns the ending that this gives, if any. It counts as no poll, as the budget of those may be spent.
func (w *waiter) look(ctx workflow.Context) (seen *outcome.Ending) {
	w.Meter.SetAside--
	w.Meter.Hurry()
	w.Machine.LookAfresh()
	w.persist(ctx, "last look", func(ctx workflow.Context) bool {
		w.Meter.BeginDetour()
		defer w.Meter.EndDetour()
		reply, _ := w.ask(ctx) // only a cancel gives none
		seen = w.record(ctx, reply).Ending
		return seen != nil || job.LookIsOver(&w.Machine, reply.Attempt)
	})
	return seen
}

func (w *waiter) tryAbandon(ctx workflow.Context) bool {
	var attempt meter.Attempt
	if lost := w.sendOnce(ctx, wire.AbandonActivity, "abandon", &attempt); lost != nil {
		attempt = *lost
	}
	entry, over := w.Job.StepAbandon(&w.Spec, &w.Meter, attempt, now(ctx))
	w.noteFailure(ctx, entry)
	return over
}

// persist makes requests, even past the deadline, until try says that they are over. If it must stop sooner, it says why.
func (w *waiter) persist(ctx workflow.Context, summary string, try func(workflow.Context) (over bool)) (whyNot string) {
	for patience := new(job.Patience); ; {
		due, whyNot := patience.Next(w.Endpoint(), &w.Meter, now(ctx))
		if whyNot != "" {
			return whyNot
		}
		awaitUntil(ctx, due, summary, func() bool { return false })
		if w.Meter.AllowOneRequest(w.Endpoint(), now(ctx)); try(ctx) {
			return ""
		}
	}
}
