package workflows

import (
	"encoding/json"
	"errors"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/format/workflowid"
	"github.com/pollkeeper/pollkeeper/spec"
)

// loadGroup returns a group's spec. Its members' IDs come from the workflow's, which need not be the spec's.
// Release 1 did not check their length, so a group that it began goes on.
func loadGroup(ctx workflow.Context, input json.RawMessage) (spec.Group, error) {
	written, err := parse[spec.Group](input)
	if err == nil {
		err = workflowid.CheckMembers(workflow.GetInfo(ctx).WorkflowExecution.ID, written.Names())
	}
	if !errors.Is(err, workflowid.ErrTooLong) || new(release).reached(ctx) {
		return written, err
	}
	unnamed, err := jsonpatch.MergePatch(input, []byte(`{"id": null}`))
	if err != nil {
		return written, err
	}
	return parse[spec.Group](unnamed)
}
