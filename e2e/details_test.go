package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdkpb "go.temporal.io/api/sdk/v1"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// awaitDetails returns the Current Details that the Web UI shows of a run, once they have all these rows.
func awaitDetails(t *testing.T, temporal client.Client, id string, rows ...string) (details string) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		answer, err := temporal.QueryWorkflow(t.Context(), id, "", "__temporal_workflow_metadata")
		require.NoError(c, err)
		var metadata sdkpb.WorkflowMetadata
		require.NoError(c, answer.Get(&metadata))
		details = metadata.GetCurrentDetails()
		for _, row := range rows {
			assert.Contains(c, details, row)
		}
	}, patience, 100*time.Millisecond)
	return details
}

func shown(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

// startIdleWatch starts a watch that polls once, and tries nothing again within a test.
func (s *stage) startIdleWatch(url, fields string) (id string) {
	watch, err := spec.ParseAs(spec.KindWatch, fmt.Appendf(nil, "id: %s\nurl: %s\nitems: .\npoll: {every: 1h}\nretry: {attempts: 1, initial: 1h}\n%s", s.queue, url, fields))
	require.NoError(s.t, err)
	return s.start(watch)
}

func hasFailed(status spec.Status) bool { return len(status.Failures) > 0 }

func TestDetailsOfASteadyWaitStayTrueWhileStatusCountsOn(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	wait := jobWait(newAPI(t, body(`{"status": "running", "step": {"of": "<a&b>"}}`)).url)
	wait.Description, wait.Progress = "R&D <nightly> [eu] @ops", ".step"
	id := s.start(wait)
	before := awaitDetails(t, shared.temporal, id, "quietly")
	start := s.until(id, observed)
	status := s.until(id, func(status spec.Status) bool { return status.Spent.Polls > start.Spent.Polls+5 })

	assert.Equal(t, "- **Wait:** `"+status.Description+"`\n"+
		"- **State:** `running` (pending) since "+shown(status.Transitions[0].At)+"\n"+
		"- **Progress:** `{\"of\":\"<a&b>\"}`\n"+
		"- **Interval:** 100ms\n"+
		"- **Polling:** quietly, at that interval\n"+
		"- **Deadline:** "+shown(status.Deadline)+"\n\n"+
		"Polls that change nothing are not counted here; `pollkeeper status` counts them.\n", before)

	status, err := s.Pause(s.ctx, id)
	require.NoError(t, err)
	awaitDetails(t, shared.temporal, id, fmt.Sprintf("**Spent:** %d polls, %d requests\n", status.Spent.Polls, status.Spent.Requests), "**Held by:** `paused`")
}

func TestDetailsHaveTheRefusalThatStatusHas(t *testing.T) {
	t.Parallel()
	for field, refused := range map[string]string{"deliver": "deliveries", "wake": "pokes"} {
		t.Run(field, func(t *testing.T) {
			t.Parallel()
			s := newStage(t).withWorker(pollkeeper.Config{})
			id := s.startIdleWatch(newAPI(t, body(`[{"id": 1}]`)).url, fmt.Sprintf("%s: {webhook: %q}", field, newAPI(t, code(http.StatusServiceUnavailable)).url))
			status := s.until(id, hasFailed)
			_, cause, _ := strings.Cut(status.Failures[0].Cause, ": ")
			require.Contains(t, cause, "503")
			since := shown(status.Failures[0].At)
			details := awaitDetails(t, shared.temporal, id, "**Health:** failing since "+since, refused+" have failed since "+since+": `"+cause+"`", status.Held, "0 delivered, 1 pending")
			assert.NotContains(t, details, "being delivered")

			_, err := s.Push(s.ctx, id, json.RawMessage(`{"id": 2}`))
			require.NoError(t, err)
			awaitDetails(t, shared.temporal, id, "0 delivered, 2 pending")
		})
	}
}

func TestDetailsOfAWatchWhoseAPIHasNeverAnswered(t *testing.T) {
	t.Parallel()
	s, slow := newStage(t).withWorker(pollkeeper.Config{}), newGate()
	id := s.startIdleWatch(newAPI(t, slow.before(code(http.StatusBadGateway))).url, "")
	receive(t, slow.reached)
	awaitDetails(t, shared.temporal, id, "**Health:** not known", "a request is under way")

	slow.open()
	status := s.until(id, hasFailed)
	awaitDetails(t, shared.temporal, id, "**Health:** failing since "+shown(status.Failures[0].At), status.Failures[0].Cause, "**Next poll:** "+shown(status.NextPollAt))

	_, err := s.Patch(s.ctx, id, json.RawMessage(`{"unhealthy": {"failing_for": "1ms"}}`))
	require.NoError(t, err)
	status = s.until(id, func(status spec.Status) bool { return status.Unhealthy != "" })
	awaitDetails(t, shared.temporal, id, "**Health:** unhealthy, `"+status.Unhealthy+"`")

	_, err = s.Pause(s.ctx, id)
	require.NoError(t, err)
	awaitDetails(t, shared.temporal, id, "**Health:** paused\n")
}

func TestDetailsOfARunningGroupPutTroubleFirst(t *testing.T) {
	t.Parallel()
	s, recovery := newStage(t).withWorker(pollkeeper.Config{}), newGate()
	blocked, down := idleWait(newAPI(t, state("approval")).url), jobWait(newAPI(t, code(http.StatusBadGateway), recovery.before(state("running"))).url)
	blocked.Blocked, down.Retry.Attempts = []string{"approval"}, 1
	id := s.start(spec.Group{Waits: map[string]spec.Wait{
		"api": idleWait(newAPI(t, state("done")).url), "build": idleWait(newAPI(t, state("running")).url), "deploy": blocked, "export": down,
	}})
	members := s.until(id, func(group spec.Status) bool {
		return group.Members["api"].Receipt != nil && observed(group.Members["deploy"]) && hasFailed(group.Members["export"])
	}).Members
	deploy := "3 running, 1 satisfied, 0 ended otherwise\n- `deploy`: `blocked` since " + shown(members["deploy"].Transitions[0].At)
	details := awaitDetails(t, shared.temporal, id,
		deploy+"\n- `export`: `failing` since "+shown(members["export"].Failures[0].At)+"\n- `build`: running\n- `api`: satisfied\n")
	assert.NotContains(t, details, "Spent")

	recovery.open()
	awaitDetails(t, shared.temporal, id, deploy+"\n- `build`: running\n- `export`: running\n")
}
