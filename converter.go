package pollkeeper

import (
	"context"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
)

// workflowConverter returns the host's converter as the SDK sets it up for a workflow's memo and messages.
func (c *Client) workflowConverter(ctx context.Context, id string) converter.DataConverter {
	return converter.WithDataConverterSerializationContext(c.converter,
		converter.WorkflowSerializationContext{Namespace: c.converterNamespace(ctx), WorkflowID: id})
}

// heartbeatConverter returns the host's converter as the SDK sets it up for one of a run's activities.
func (c *Client) heartbeatConverter(ctx context.Context, run *workflowservice.DescribeWorkflowExecutionResponse, activity string) converter.DataConverter {
	return converter.WithDataConverterSerializationContext(c.converter, converter.ActivitySerializationContext{
		Namespace:    c.converterNamespace(ctx),
		WorkflowID:   run.GetWorkflowExecutionInfo().GetExecution().GetWorkflowId(),
		WorkflowType: run.GetWorkflowExecutionInfo().GetType().GetName(),
		ActivityType: activity,
		TaskQueue:    run.GetExecutionConfig().GetTaskQueue().GetName(),
	})
}

// converterNamespace returns the Temporal client's namespace if the host's converter can use it, and "" otherwise. The SDK
// has no getter for the namespace, but fills it into any visibility request that leaves it empty.
func (c *Client) converterNamespace(ctx context.Context) string {
	if _, used := c.converter.(converter.DataConverterWithSerializationContext); !used || c.converter == converter.GetDefaultDataConverter() {
		return ""
	}
	if known := c.namespace.Load(); known != nil {
		return *known
	}
	request := &workflowservice.CountWorkflowExecutionsRequest{Query: "WorkflowId = 'pollkeeper'"}
	_, _ = c.temporal.CountWorkflow(ctx, request) // the answer is not needed
	if request.Namespace != "" {
		c.namespace.Store(&request.Namespace)
	}
	return request.Namespace
}
