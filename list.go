package pollkeeper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// listDeadFor is how long a watch that has died counts as unhealthy.
const listDeadFor = 7 * 24 * time.Hour

// ListOptions select the runs of [Client.List].
type ListOptions struct {
	// Labels keeps only the runs that have all of these.
	Labels map[string]string
	// IncludeEnded adds the last run of each ID that has ended and is still retained.
	IncludeEnded bool
	// IncludeDeadWatches adds each watch whose latest run ended in the last 7 days as observation_error or undeliverable,
	// and is still retained. Its [spec.Summary.Unhealthy] says how it ended.
	IncludeDeadWatches bool
}

// List returns the namespace's runs, sorted by ID. It needs no worker, and may be a moment out of date.
func (c *Client) List(ctx context.Context, options ListOptions) ([]spec.Summary, error) {
	now := time.Now()
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: options.query(now)}
	var runs []listed
	for more := true; more; more = len(request.NextPageToken) > 0 {
		page, err := c.temporal.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, info := range page.GetExecutions() {
			memo, err := c.memoOf(ctx, info)
			if err != nil { // one run that uses another codec must not hide the rest
				memo.Description = "(its memo needs a codec: set TEMPORAL_CODEC_ENDPOINT, or in Go, DataConverter)"
			}
			run := listed{Memo: memo}
			if closed := info.GetCloseTime(); closed != nil {
				run.closedAt = closed.AsTime()
			}
			runs = append(runs, run)
		}
		request.NextPageToken = page.GetNextPageToken()
	}
	return options.choose(runs, now), nil
}

// listed is a run as Temporal lists it. Its Kind is empty if it is the workflow that forgets a watch.
type listed struct {
	wire.Memo
	closedAt time.Time
}

// compareRuns orders runs by ID, with the latest run of each first.
func compareRuns(a, b listed) int {
	switch {
	case a.ID != b.ID:
		return cmp.Compare(a.ID, b.ID)
	case a.Running == b.Running:
		return cmp.Or(b.closedAt.Compare(a.closedAt), b.StartedAt.Compare(a.StartedAt))
	case a.Running:
		return -1
	}
	return 1
}

func (o ListOptions) query(now time.Time) string {
	// Excluding the closed statuses includes Paused without naming it. Older servers refuse a query that names it.
	status := "NOT IN ('Completed', 'Failed', 'Canceled', 'Terminated', 'ContinuedAsNew', 'TimedOut')"
	if o.IncludeEnded {
		status = "!= 'ContinuedAsNew'"
	}
	query := fmt.Sprintf("WorkflowType IN ('%s') AND ExecutionStatus %s", strings.Join(wire.WorkflowTypes(), "', '"), status)
	if !o.IncludeDeadWatches {
		return query
	}
	// Search attributes are optional, so only the memo tells how a watch ended.
	return fmt.Sprintf("(%s) OR (WorkflowType IN ('%s', '%s') AND ExecutionStatus != 'ContinuedAsNew' AND CloseTime > '%s')",
		query, wire.WatchWorkflow, wire.ForgetWorkflow, now.Add(-listDeadFor).UTC().Format(time.RFC3339))
}

// choose returns the latest run of each ID, if the options ask for it.
func (o ListOptions) choose(runs []listed, now time.Time) (chosen []spec.Summary) {
	slices.SortFunc(runs, compareRuns)
	for _, run := range slices.CompactFunc(runs, func(a, b listed) bool { return a.ID == b.ID }) {
		dead := o.IncludeDeadWatches && !run.Running && run.WatchDied() && now.Sub(run.closedAt) < listDeadFor
		if dead {
			run.Unhealthy = fmt.Sprintf("it ended as %s (%s) at %s", run.Outcome, run.Reason, run.closedAt.UTC().Format(time.RFC3339))
		}
		if run.Kind != "" && (run.Running || dead || o.IncludeEnded) && hasLabels(run.Labels, o.Labels) {
			chosen = append(chosen, run.Summary)
		}
	}
	return chosen
}

func hasLabels(labels, wanted map[string]string) bool {
	for name, value := range wanted {
		if found, ok := labels[name]; !ok || found != value {
			return false
		}
	}
	return true
}
