package pollkeeper

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Status returns a run as it stands, with a group's members. It needs a worker while the run goes on.
// Once the run has ended it needs none, and includes the receipt.
func (c *Client) Status(ctx context.Context, id string) (spec.Status, error) {
	found, err := c.describe(ctx, id)
	if err != nil {
		return spec.Status{}, err
	}
	if !found.memo.Running {
		return c.finalStatus(ctx, found, spec.Status{})
	}
	if found.suspended {
		return found.suspendedStatus(spec.Status{}), nil
	}
	status, err := query[spec.Status](ctx, c, id, wire.StatusQuery)
	if err != nil {
		return status, err
	}
	return (&follower{client: c, id: id}).withMembers(ctx, found.freshen(status))
}

// freshen adds what has happened since the last workflow task: time, and the heartbeats of activities.
func (e execution) freshen(status spec.Status) spec.Status {
	for _, progress := range e.progress {
		if progress.Spent.Requests <= status.Spent.Requests {
			continue
		}
		status.Spent, status.NextPollAt, status.Held = progress.Spent, progress.NextPollAt, progress.Held
		status.Failures = slices.Concat(status.Failures, progress.Failures)
		status.Last = cmp.Or(progress.Last, status.Last)
		if status.Feed != nil && progress.Feed != nil {
			status.Feed = new(feed.AddShift(*status.Feed, *progress.Feed))
		}
	}
	status.Spent.Time = spec.Duration(max(time.Since(status.StartedAt), 0).Round(time.Millisecond))
	return status
}

// suspendedStatus lays the memo of a run that Temporal has paused over what is known of it.
func (e execution) suspendedStatus(status spec.Status) spec.Status {
	status.Kind, status.ID, status.Description, status.Labels = e.memo.Kind, e.memo.ID, e.memo.Description, e.memo.Labels
	status.StartedAt, status.Unhealthy = e.memo.StartedAt, e.memo.Unhealthy
	status = e.freshen(status)
	status.Paused, status.Held, status.NextPollAt = true, pausedInTemporal, time.Time{}
	return status
}

// finalStatus lays the receipt of a run that has ended over what is known of it.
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
	status.Paused, status.Unhealthy, status.Members = false, "", nil
	if len(receipt.Members) > 0 {
		status.Members = map[string]spec.Status{}
		for name, member := range receipt.Members {
			status.Members[name] = withReceipt(spec.Status{}, &member)
		}
	}
	status.NextPollAt, status.Held, status.Receipt = time.Time{}, "", receipt
	return status
}
