package pollkeeper

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ListOptions select the runs of [Client.List].
type ListOptions struct {
	// Labels keeps only the runs that have all of these.
	Labels map[string]string
	// IncludeEnded adds the last run of each ID that has ended and is still retained.
	IncludeEnded bool
}

// List returns the namespace's runs by ID. It needs no worker, and may lag a moment behind them.
func (c *Client) List(ctx context.Context, options ListOptions) ([]spec.Summary, error) {
	// This takes in Paused without naming it, which older servers refuse.
	status := "NOT IN ('Completed', 'Failed', 'Canceled', 'Terminated', 'ContinuedAsNew', 'TimedOut')"
	if options.IncludeEnded {
		status = "!= 'ContinuedAsNew'"
	}
	request := &workflowservice.ListWorkflowExecutionsRequest{
		Query: fmt.Sprintf("WorkflowType IN ('%s') AND ExecutionStatus %s", strings.Join(wire.WorkflowTypes(), "', '"), status),
	}
	var summaries []spec.Summary
	for more := true; more; more = len(request.NextPageToken) > 0 {
		page, err := c.temporal.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, info := range page.GetExecutions() {
			memo, err := c.memoOf(ctx, info)
			if err != nil { // another team's codec must not hide the other runs
				memo.Description = "(its memo needs another data converter)"
			}
			summaries = append(summaries, memo.Summary)
		}
		request.NextPageToken = page.GetNextPageToken()
	}

	slices.SortFunc(summaries, func(a, b spec.Summary) int {
		if a.ID != b.ID {
			return strings.Compare(a.ID, b.ID)
		}
		return b.StartedAt.Compare(a.StartedAt)
	})
	summaries = slices.CompactFunc(summaries, func(a, b spec.Summary) bool { return a.ID == b.ID })
	return slices.DeleteFunc(summaries, func(s spec.Summary) bool { return !hasLabels(s.Labels, options.Labels) }), nil
}

func hasLabels(labels, wanted map[string]string) bool {
	for name, value := range wanted {
		if found, ok := labels[name]; !ok || found != value {
			return false
		}
	}
	return true
}
