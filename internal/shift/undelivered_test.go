package shift

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// pendingActivities is a server on which each run has one activity pending. It cannot describe any other run.
type pendingActivities struct {
	client.Client
	byRun   map[string]string
	results map[string]any
}

func (p pendingActivities) DescribeWorkflowExecution(_ context.Context, id, _ string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	if p.byRun[id] == "" {
		return nil, errors.New("unavailable")
	}
	return &workflowservice.DescribeWorkflowExecutionResponse{PendingActivities: []*workflowpb.PendingActivityInfo{{ActivityId: p.byRun[id]}}}, nil
}

func (p pendingActivities) CompleteActivityByIDWithOptions(_ context.Context, o client.CompleteActivityByIDOptions) error {
	p.results[o.WorkflowID] = o.Result
	return nil
}

func TestOnlyAShiftThatNeverArrivedIsDeclined(t *testing.T) {
	temporal := pendingActivities{results: map[string]any{}, byRun: map[string]string{
		"lost on the way": "1@roster", "back with a new place": "2@roster", "on another worker": "1@other", "polling by timer": "17",
	}}
	r := newRoster("roster", "queue", serverTime)
	r.lapsed = []string{"lost on the way", "back with a new place", "on another worker", "polling by timer", "unknown"}
	r.reserve("back with a new place")
	(&Host{temporal: temporal}).declineUndelivered(r, time.Minute)
	assert.Equal(t, map[string]any{"lost on the way": wire.ShiftResult{Declined: true}}, temporal.results)
	assert.Equal(t, []string{"unknown"}, r.takeLapsed(), "it is asked about again")
}
