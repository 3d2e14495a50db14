package pollkeeper

import (
	"cmp"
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

// List returns the namespace's runs, sorted by ID. It needs no worker, and may be a moment out of date.
func (c *Client) List(ctx context.Context, options ListOptions) ([]spec.Summary, error) {
	// Excluding the closed statuses includes Paused without naming it. Older servers refuse a query that names it.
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
			if err != nil { // one run that uses another codec must not hide the rest
				memo.Description = "(its memo needs another data converter)"
			}
			summaries = append(summaries, memo.Summary)
		}
		request.NextPageToken = page.GetNextPageToken()
	}

	slices.SortFunc(summaries, func(a, b spec.Summary) int { return cmp.Or(cmp.Compare(a.ID, b.ID), b.StartedAt.Compare(a.StartedAt)) })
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
