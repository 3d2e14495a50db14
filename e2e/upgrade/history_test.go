package upgrade

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

const historySuffix = ".json" + compressed

func TestSavedHistoriesReplay(t *testing.T) {
	t.Parallel()
	for _, path := range saved(t, "histories/*") {
		t.Run(path, func(t *testing.T) {
			recorded := loadHistory(t, path)
			id := recorded.Events[0].GetWorkflowExecutionStartedEventAttributes().GetWorkflowId()
			replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{
				Plugins: []worker.Plugin{pollkeeper.Plugin(pollkeeper.Config{})}, DisableDeadlockDetection: true,
			})
			require.NoError(t, err)
			replayer.RegisterWorkflow(host)
			require.NoError(t, replayer.ReplayWorkflowHistoryWithOptions(quietLogger(), recorded,
				worker.ReplayWorkflowHistoryOptions{OriginalExecution: workflow.Execution{ID: id}}))

			// A replay compares commands, and would not notice a stored field that is no longer read.
			if completed := recorded.Events[len(recorded.Events)-1].GetWorkflowExecutionCompletedEventAttributes(); completed != nil {
				var then, now spec.Receipt
				require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(completed.GetResult(), &then))
				require.NoError(t, replayer.(interface{ GetWorkflowResult(string, any) error }).GetWorkflowResult(id, &now))
				assert.Equal(t, facts(then), facts(now))
			}
		})
	}
}

// facts leaves out what a later release may word or pack differently.
func facts(r spec.Receipt) []any {
	return []any{r.Outcome, r.Reason, r.Spent, r.Last, r.Transitions, string(r.Output), r.Feed, r.Job, len(r.Members)}
}

func TestSavedHistoriesHoldWhatTheyAreNamedFor(t *testing.T) {
	t.Parallel()
	for _, scenario := range scenarios() {
		for part, patterns := range scenario.holds {
			for _, path := range saved(t, "histories/"+scenario.name+part+historySuffix) {
				assertHolds(t, path, loadHistory(t, path), patterns)
			}
		}
	}
}

func assertHolds(t *testing.T, name string, recorded *history.History, patterns []string) {
	t.Helper()
	var lines strings.Builder
	for _, event := range recorded.Events {
		fmt.Fprintf(&lines, "%s %s\n", event.GetEventType(), describe(event))
	}
	for _, pattern := range patterns {
		assert.True(t, regexp.MustCompile(pattern).MatchString(lines.String()), "%s has no event like %s", name, pattern)
	}
}

// describe returns the part of an event that scenarios look for.
func describe(event *history.HistoryEvent) string {
	switch event.GetEventType() {
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED:
		return text(event.GetWorkflowExecutionStartedEventAttributes().GetInput())
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED:
		return text(event.GetWorkflowExecutionCompletedEventAttributes().GetResult())
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_ACCEPTED:
		return event.GetWorkflowExecutionUpdateAcceptedEventAttributes().GetAcceptedRequest().GetInput().GetName()
	case enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED:
		scheduled := event.GetActivityTaskScheduledEventAttributes()
		return scheduled.GetActivityType().GetName() + " " + text(scheduled.GetInput())
	case enums.EVENT_TYPE_ACTIVITY_TASK_STARTED:
		return fmt.Sprint("attempt ", event.GetActivityTaskStartedEventAttributes().GetAttempt())
	case enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED:
		return text(event.GetActivityTaskCompletedEventAttributes().GetResult())
	case enums.EVENT_TYPE_MARKER_RECORDED:
		marker := event.GetMarkerRecordedEventAttributes()
		return marker.GetMarkerName() + " " + text(marker.GetDetails()["data"])
	}
	return string(event.GetUserMetadata().GetSummary().GetData())
}

func text(payloads *common.Payloads) (joined string) {
	for _, payload := range payloads.GetPayloads() {
		joined += string(payload.GetData())
	}
	return joined
}

func loadHistory(t *testing.T, path string) *history.History {
	t.Helper()
	recorded, err := client.HistoryFromJSON(bytes.NewReader(load(t, path)), client.HistoryJSONOptions{})
	require.NoError(t, err)
	return recorded
}

// recordHistories saves a scenario's first run, its next as NAME.next, and a member as NAME.MEMBER.
func recordHistories(t *testing.T, temporal client.Client, scenario scenario, folder string) {
	api, id := newAPI(), scenario.name
	s := newStage(t, temporal, id, api)
	scenario.play(s, api, id)

	fetch := func(id, run string) *history.History {
		var recorded history.History
		for events := temporal.GetWorkflowHistory(s.ctx, id, run, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			require.NoError(t, err)
			recorded.Events = append(recorded.Events, event)
		}
		return &recorded
	}
	for part, patterns := range scenario.holds {
		recorded := fetch(id, "")
		switch part {
		case "":
			recorded = fetch(id, recorded.Events[0].GetWorkflowExecutionStartedEventAttributes().GetFirstExecutionRunId())
		case ".next":
		default:
			recorded = fetch(wire.MemberID(id, part[1:]), "")
		}
		assertHolds(t, id+part, recorded, patterns)
		data, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(recorded)
		require.NoError(t, err)
		save(t, filepath.Join(folder, id+part+historySuffix), data)
	}
}
