package shift

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	listEvery = 10 * time.Second
	// listLag is how late a workflow's end may show in Temporal's lists.
	listLag = time.Minute
)

// tend looks for shifts that never arrived, and for runs that were terminated or reset, until the roster ends.
// Temporal tells no activity of that. One list for the whole worker costs far less than a heartbeat from each shift.
func (h *Host) tend(r *roster) {
	since, warned := r.lease.now(), false
	for ticks := time.Tick(listEvery); ; {
		select {
		case <-ticks:
		case <-r.finished:
			h.declineUndelivered(r, callTimeout)
			return
		}
		h.declineUndelivered(r, callTimeout)
		began := r.lease.now()
		if err := h.listEnded(r, times.Earliest(since, time.Now()).Add(-listLag)); err == nil {
			since = began
		} else if !warned && r.open.Err() == nil {
			warned = true
			h.logger.Warn("workflows cannot be listed, so a run that is terminated may go on polling for a time", "error", err)
		}
	}
}

func (h *Host) listEnded(r *roster, since time.Time) error {
	ctx, cancel := context.WithTimeout(r.open, callTimeout)
	defer cancel()
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf(
		"ExecutionStatus IN ('Terminated', 'TimedOut', 'Failed') AND WorkflowType IN ('%s', '%s') AND CloseTime > '%s'",
		wire.WaitWorkflow, wire.WatchWorkflow, since.Format(time.RFC3339))}
	for more := true; more; more = len(request.NextPageToken) > 0 {
		page, err := h.temporal.ListWorkflow(ctx, request)
		if err != nil {
			return err
		}
		for _, info := range page.GetExecutions() {
			if s := r.shiftOf(workflow.Execution{ID: info.GetExecution().GetWorkflowId(), RunID: info.GetExecution().GetRunId()}); s != nil {
				s.stop()
			}
		}
		request.NextPageToken = page.GetNextPageToken()
	}
	return nil
}
