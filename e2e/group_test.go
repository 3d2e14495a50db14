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

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

func allObserved(group spec.Status) bool {
	for _, member := range group.Members {
		if !observed(member) {
			return false
		}
	}
	return len(group.Members) > 0
}

func TestAGroupShowsEachMemberLiveAndKeepsItsReceipt(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	quick := jobWait(newAPI(t, state("done")).url)
	quick.Output = ".status"
	id := s.start(spec.Group{Waits: map[string]spec.Wait{
		"quick": quick,
		"slow":  idleWait(newAPI(t, state("queued")).url),
		"bad":   idleWait(newAPI(t, state("running"), state("failed")).url),
	}})

	s.until(id, func(group spec.Status) bool { return allObserved(group) && group.Members["quick"].Receipt != nil })
	live, err := s.Status(s.ctx, id)
	require.NoError(t, err)
	for name, want := range map[string]string{"quick": "done", "slow": "queued", "bad": "running"} {
		assert.Equal(t, want, live.Members[name].Last.State)
		assert.Equal(t, id+"/"+name, live.Members[name].ID)
	}
	assert.Equal(t, 3, live.Spent.Requests)

	_, err = s.PollNow(s.ctx, id+"/bad")
	require.NoError(t, err)
	receipt := s.result(id)
	requireEnding(t, receipt, spec.TargetFailed, spec.ReasonState)
	requireEnding(t, receipt.Members["slow"], spec.Cancelled, spec.ReasonRequested)
	assert.JSONEq(t, `"done"`, string(receipt.Members["quick"].Output))
	assert.Equal(t, 4, receipt.Spent.Requests)
	assert.True(t, receipt.Spent.Exact)
}

func TestATerminatedMemberEndsItsGroupWithAReceipt(t *testing.T) {
	t.Parallel()
	s := newStage(t).withWorker(pollkeeper.Config{})
	member := idleWait(newAPI(t, state("running")).url)
	id := s.start(spec.Group{Waits: map[string]spec.Wait{"a": member, "b": member}})
	s.until(id, allObserved)

	require.NoError(t, shared.temporal.TerminateWorkflow(s.ctx, id+"/a", "", "by an operator"))
	receipt := s.result(id)
	requireEnding(t, receipt, spec.Cancelled, spec.ReasonRequested)
	assert.Contains(t, receipt.Members["a"].Message, "terminated")
	assert.Equal(t, "running", receipt.Members["b"].Last.State)
	assert.False(t, receipt.Spent.Exact)
}

func TestAGroupCancelledAtOnceHasEveryReceipt(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	member := idleWait(newAPI(t, state("running")).url)
	id := s.start(spec.Group{Waits: map[string]spec.Wait{"a": member, "b": member}})
	require.NoError(t, s.Cancel(s.ctx, id))

	receipt := s.withWorker(pollkeeper.Config{}).result(id)
	requireEnding(t, receipt, spec.Cancelled, spec.ReasonRequested)
	requireEnding(t, receipt.Members["a"], spec.Cancelled, spec.ReasonRequested)
	requireEnding(t, receipt.Members["b"], spec.Cancelled, spec.ReasonRequested)
}

func TestTwoHundredMembersStayWithinTemporalsLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("runs 201 workflows")
	}
	s := newStage(t).withWorker(pollkeeper.Config{})
	jobs := newAPI(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"status": "done", "log": %q}`, strings.Repeat("x", 10<<10))
	})
	group := spec.Group{Waits: map[string]spec.Wait{}}
	for i := range 200 {
		member := jobWait(fmt.Sprint(jobs.url, "/", i))
		member.Output = ".log"
		group.Waits[fmt.Sprint("job-", i)] = member
	}

	began := time.Now()
	id := s.start(group)
	receipt := s.result(id)
	took := time.Since(began)

	requireEnding(t, receipt, spec.Satisfied, spec.ReasonState)
	require.Len(t, receipt.Members, 200)
	assert.GreaterOrEqual(t, receipt.Spent.Requests, jobs.requests())
	description, err := shared.temporal.DescribeWorkflowExecution(s.ctx, id, "")
	require.NoError(t, err)
	info := description.GetWorkflowExecutionInfo()
	encoded, err := json.Marshal(receipt)
	require.NoError(t, err)
	t.Logf("%s; history: %d events, %d bytes; receipt: %d bytes", took, info.GetHistoryLength(), info.GetHistorySizeBytes(), len(encoded))
	assert.Less(t, info.GetHistoryLength(), int64(10<<10), "where Temporal warns")
	assert.Less(t, info.GetHistorySizeBytes(), int64(10<<20), "where Temporal warns")
	assert.Less(t, len(encoded), 2<<20)
}
