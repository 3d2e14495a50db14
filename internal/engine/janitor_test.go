package engine

import (
	"context"
	"crypto/rand"
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
)

const (
	chainQueue  = "chains"
	ballastSize = 200_000
	// The server deletes a run only after its queue has recorded the run's close, which it does every 30 seconds.
	patience   = 3 * time.Minute
	checkEvery = 100 * time.Millisecond
)

// chain continues as new once, with Ballast in its first run only, and then ends as Then says.
type chain struct {
	Then      string
	Ballast   string
	Continued bool
}

func runChain(ctx workflow.Context, c chain) (word string, err error) {
	if !c.Continued {
		return "", workflow.NewContinueAsNewError(ctx, workflow.GetInfo(ctx).WorkflowType.Name, chain{Then: c.Then, Continued: true})
	}
	switch c.Then {
	case "complete":
		return "receipt", nil
	case "fail":
		return "", temporal.NewApplicationError("receipt", "")
	}
	if err := workflow.SetUpdateHandler(ctx, "finish", func(_ workflow.Context, w string) error { word = w; return nil }); err != nil {
		return "", err
	}
	err = workflow.Await(ctx, func() bool { return word != "" })
	return word, err
}

// runParent knows its child by the ID of the child's first run.
func runParent(ctx workflow.Context, child string) (word string, err error) {
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WorkflowID: child, WaitForCancellation: true})
	err = workflow.ExecuteChildWorkflow(ctx, wire.WaitWorkflow, chain{}).Get(ctx, &word)
	return word, err
}

func startWithWorker(t *testing.T, dir string, keepFor time.Duration) (c client.Client, stop func()) {
	t.Helper()
	e, err := launch(t.Context(), Options{Dir: dir}, true, keepFor)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Stop()) })
	c, err = lazyClient(e.Address())
	require.NoError(t, err)
	t.Cleanup(c.Close)
	w := worker.New(c, chainQueue, worker.Options{})
	for _, name := range []string{wire.WaitWorkflow, wire.WatchWorkflow, wire.RosterWorkflow, wire.CountsWorkflow, "Foreign"} {
		w.RegisterWorkflowWithOptions(runChain, workflow.RegisterOptions{Name: name})
	}
	w.RegisterWorkflowWithOptions(runParent, workflow.RegisterOptions{Name: wire.GroupWorkflow})
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
	return c, func() {
		w.Stop()
		require.NoError(t, e.Stop())
	}
}

// awaitRuns waits until a query finds exactly these runs, each given as its workflow ID and status.
func awaitRuns(t *testing.T, c client.Client, query string, want []string) {
	t.Helper()
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		page, err := c.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: query})
		require.NoError(collect, err)
		var found []string
		for _, info := range page.GetExecutions() {
			found = append(found, info.GetExecution().GetWorkflowId()+" "+info.GetStatus().String())
		}
		assert.ElementsMatch(collect, want, found)
	}, patience, checkEvery)
}

func TestJanitorDeletesOnlyObsoleteRunsAndTheirSpaceIsReused(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	dir := t.TempDir()
	c, stop := startWithWorker(t, dir, keepObsoleteFor)
	begin := func(id, kind string, input any) string {
		run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: id, TaskQueue: chainQueue}, kind, input)
		require.NoError(t, err)
		return run.GetRunID()
	}
	ballast := strings.Repeat(rand.Text(), ballastSize)[:ballastSize]
	firstRun := begin("steered", wire.WatchWorkflow, chain{Ballast: ballast})
	begin("cancelled", wire.WatchWorkflow, chain{Ballast: ballast})
	begin("completed", wire.WaitWorkflow, chain{Then: "complete", Ballast: ballast})
	begin("failed", wire.WaitWorkflow, chain{Then: "fail", Ballast: ballast})
	begin("group", wire.GroupWorkflow, "member")
	begin("cancelled-group", wire.GroupWorkflow, "cancelled-member")
	begin("roster", wire.RosterWorkflow, chain{})
	begin("counts", wire.CountsWorkflow, chain{Then: "complete"})
	begin("foreign", "Foreign", chain{Then: "complete"})
	kept := []string{
		"steered Running", "cancelled Running", "completed Completed", "failed Failed", "group Running", "member Running",
		"cancelled-group Running", "cancelled-member Running", "roster Running", "foreign ContinuedAsNew", "foreign Completed",
	}
	obsolete := []string{
		"steered ContinuedAsNew", "cancelled ContinuedAsNew", "completed ContinuedAsNew", "failed ContinuedAsNew",
		"member ContinuedAsNew", "cancelled-member ContinuedAsNew", "roster ContinuedAsNew", "counts ContinuedAsNew", "counts Completed",
	}
	awaitRuns(t, c, "", slices.Concat(kept, obsolete))
	awaitRuns(t, c, obsoleteRuns(time.Now()), obsolete)
	awaitRuns(t, c, obsoleteRuns(time.Now().Add(-keepObsoleteFor)), nil)
	stop()

	c, _ = startWithWorker(t, dir, 0)
	awaitRuns(t, c, "", kept)
	db, err := sql.Open("sqlite", "file:"+filepath.ToSlash(filepath.Join(dir, "temporal.db"))+"?mode=ro&_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	number := func(t require.TestingT, query string) (n int) {
		require.NoError(t, db.QueryRowContext(ctx, query).Scan(&n))
		return n
	}
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		assert.Equal(collect, len(kept), number(collect, "SELECT count(DISTINCT tree_id) FROM history_node"))
	}, patience, checkEvery)
	_, err = c.DescribeWorkflowExecution(ctx, "steered", firstRun)
	require.ErrorAs(t, err, new(*serviceerror.NotFound))

	pages, free := number(t, "PRAGMA page_count"), number(t, "PRAGMA freelist_count")
	begin("later", wire.WaitWorkflow, chain{Then: "complete", Ballast: ballast})
	require.NoError(t, c.GetWorkflow(ctx, "later", "").Get(ctx, nil))
	assert.Equal(t, pages, number(t, "PRAGMA page_count"), "the file grew")
	assert.Less(t, number(t, "PRAGMA freelist_count"), free)

	for _, id := range []string{"steered", "member"} {
		_, err := c.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
			WorkflowID: id, UpdateName: "finish", Args: []any{"receipt"}, WaitForStage: client.WorkflowUpdateStageCompleted,
		})
		require.NoError(t, err, id)
	}
	for _, id := range []string{"steered", "group", "completed"} {
		var word string
		require.NoError(t, c.GetWorkflow(ctx, id, "").Get(ctx, &word), id)
		assert.Equal(t, "receipt", word, id)
	}
	assert.ErrorContains(t, c.GetWorkflow(ctx, "failed", "").Get(ctx, nil), "receipt")
	require.NoError(t, c.CancelWorkflow(ctx, "cancelled", ""))
	require.NoError(t, c.CancelWorkflow(ctx, "cancelled-group", ""))
	for _, id := range []string{"cancelled", "cancelled-group", "cancelled-member"} {
		assert.ErrorAs(t, c.GetWorkflow(ctx, id, "").Get(ctx, nil), new(*temporal.CanceledError), id)
	}
}
