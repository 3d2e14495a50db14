package pollkeeper

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// countsTimeout is short, because a worker that has died never answers.
const countsTimeout = 2 * time.Second

// Status returns the current status of a run, including a group's members. While the run is open this needs a
// worker. Once the run has ended it needs none, and the status includes the receipt.
func (c *Client) Status(ctx context.Context, id string) (spec.Status, error) {
	found, err := c.describe(ctx, id)
	if err != nil {
		return spec.Status{}, err
	}
	if !found.memo.Running {
		return c.finalStatus(ctx, found, spec.Status{})
	}
	found.progress = append(found.progress, c.shiftProgress(ctx, found)...)
	if found.suspended {
		return found.suspendedStatus(spec.Status{}), nil
	}
	status, err := query[spec.Status](ctx, c, id, wire.StatusQuery)
	if err != nil {
		return status, err
	}
	return (&follower{client: c, id: id}).withMembers(ctx, found.withProgress(status))
}

// shiftProgress asks the worker that has a run in a shift for its counts. Without an answer, a status has those of the shift's start.
func (c *Client) shiftProgress(ctx context.Context, found execution) []wire.Progress {
	if found.roster == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, countsTimeout)
	defer cancel()
	var progress *wire.Progress
	answer, err := c.temporal.QueryWorkflow(ctx, wire.CountsID(found.roster), "", wire.CountsQuery, workflow.Execution{ID: found.memo.ID, RunID: found.runID})
	if err != nil || answer.Get(&progress) != nil || progress == nil {
		return nil
	}
	return []wire.Progress{*progress}
}

// withProgress adds what has happened since the last workflow task: the time that has passed, and what activities have reported.
func (e execution) withProgress(status spec.Status) spec.Status {
	for _, progress := range e.progress {
		// Progress with no further request adds nothing, unless the activity's first request is being held back.
		heldAtFirst := progress.Spent.Requests == status.Spent.Requests && !progress.Timing.HeldFrom.IsZero()
		if progress.Spent.Requests <= status.Spent.Requests && !heldAtFirst {
			continue
		}
		status.Timing = cmp.Or(progress.Timing, status.Timing)
		status.Spent, status.NextPollAt, status.Held = progress.Spent, progress.NextPollAt, progress.Held
		status.Failures = slices.Concat(status.Failures, progress.Failures)
		status.Last = cmp.Or(progress.Last, status.Last)
		if status.Feed != nil && progress.Feed != nil {
			status.Feed = new(feed.AddShift(*status.Feed, *progress.Feed))
		}
	}
	status.Spent.Time = spec.Duration(max(time.Since(status.StartedAt), 0).Round(time.Millisecond))
	status.Timing = heldUpTo(time.Now(), status.Timing, status.NextPollAt)
	return status
}

// heldUpTo brings a timing up to date. Due is when its hold ends, or zero if that is not known.
func heldUpTo(now time.Time, timing spec.Timing, due time.Time) spec.Timing {
	if timing.HeldFrom.IsZero() || timing.HeldFrom.After(now) {
		return timing
	}
	until := times.Earliest(due, now)
	timing.HeldFor += spec.Duration(max(until.Sub(timing.HeldFrom), 0).Round(time.Millisecond))
	if timing.HeldFrom = now; until.Before(now) {
		timing.HeldFrom = time.Time{}
	}
	return timing
}

// suspendedStatus fills in the status of a workflow that is paused in Temporal from its memo, since it cannot be queried.
func (e execution) suspendedStatus(status spec.Status) spec.Status {
	status.Kind, status.ID, status.Description, status.Labels = e.memo.Kind, e.memo.ID, e.memo.Description, e.memo.Labels
	status.StartedAt, status.Unhealthy = e.memo.StartedAt, e.memo.Unhealthy
	status = e.withProgress(status)
	status.Paused, status.Held, status.NextPollAt = true, pausedInTemporal, time.Time{}
	return status
}

// finalStatus fills in the status of a run that has ended from its receipt.
func (c *Client) finalStatus(ctx context.Context, found execution, status spec.Status) (spec.Status, error) {
	receipt, err := c.receiptOf(ctx, found)
	if err != nil {
		return status, err
	}
	return withReceipt(status, &receipt), nil
}

func withReceipt(status spec.Status, receipt *spec.Receipt) spec.Status {
	status.Kind, status.ID, status.Description, status.Labels = receipt.Kind, receipt.ID, receipt.Description, receipt.Labels
	status.StartedAt, status.Spent, status.Last = receipt.StartedAt, receipt.Spent, receipt.Last
	status.Transitions, status.Warnings = receipt.Transitions, receipt.Warnings
	status.Feed, status.Advice = receipt.Feed, receipt.Advice
	status.Job, status.Submitting = receipt.Job, false
	status.Paused, status.Unhealthy, status.Members = false, "", nil
	if len(receipt.Members) > 0 {
		status.Members = map[string]spec.Status{}
		for name, member := range receipt.Members {
			status.Members[name] = withReceipt(spec.Status{}, &member)
		}
	}
	status.NextPollAt, status.Held, status.Timing, status.Receipt = time.Time{}, "", spec.Timing{}, receipt
	return status
}
