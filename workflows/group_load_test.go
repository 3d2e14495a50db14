package workflows_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

func TestTheLengthOfAMembersID(t *testing.T) {
	fits, long := strings.Repeat("g", 253), strings.Repeat("g", 254)
	for name, c := range map[string]struct {
		workflowID, specID string
		release1, refused  bool
	}{
		"255 bytes":                     {workflowID: fits, specID: fits},
		"256 bytes":                     {workflowID: long, specID: long, refused: true},
		"by the workflow's ID alone":    {workflowID: long, refused: true},
		"begun by release 1":            {workflowID: long, specID: long, release1: true},
		"begun by release 1, with none": {workflowID: long, release1: true},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, timedJobs)
			h.prepare(epoch)
			h.env.SetStartWorkflowOptions(client.StartWorkflowOptions{ID: c.workflowID})
			if c.release1 {
				h.env.OnGetVersion(mock.Anything, workflow.DefaultVersion, 2).Return(workflow.DefaultVersion)
			}
			h.env.ExecuteWorkflow(wire.GroupWorkflow, json.RawMessage(fmt.Sprintf(`{"id": %q, "waits": {"a": {"url": "https://ci.test/done/0"}}}`, c.specID)))

			if c.refused {
				assert.ErrorContains(t, h.env.GetWorkflowError(), "waits.a: its ID, GROUP/NAME, would be 256 bytes, over the limit of 255")
				assert.Empty(t, h.requests)
			} else {
				require.NoError(t, h.env.GetWorkflowError())
				assert.Len(t, h.requests, 1)
			}
		})
	}
}
