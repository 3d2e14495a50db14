// Package upgrade checks that this build opens what each earlier release stored, and records what this one stores.
package upgrade

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/engine"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// patience only turns a hang into a failure.
const patience = 3 * time.Minute

// identity stands in stored data where the SDK would write the machine's name.
const identity = "recorder"

func quietLogger() log.Logger { return log.NewStructuredLogger(slog.New(slog.DiscardHandler)) }

// startEngine runs an engine until the test ends, in memory if dir is empty.
func startEngine(t *testing.T, dir string) client.Client {
	t.Helper()
	server, err := engine.Start(t.Context(), engine.Options{Dir: dir, SearchAttributes: wire.SearchAttributes[:]})
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Stop() })
	temporal, err := client.Dial(client.Options{
		HostPort: server.Address(), Identity: identity, Logger: quietLogger(),
		ConnectionOptions: client.ConnectionOptions{DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(renameStickyQueues)}},
	})
	require.NoError(t, err)
	t.Cleanup(temporal.Close)
	return temporal
}

// renameStickyQueues takes the machine's name out of them, for which the SDK has no option.
func renameStickyQueues(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	var queue *taskqueue.TaskQueue
	switch typed := request.(type) {
	case *workflowservice.PollWorkflowTaskQueueRequest:
		queue = typed.GetTaskQueue()
	case *workflowservice.RespondWorkflowTaskCompletedRequest:
		queue = typed.GetStickyAttributes().GetWorkerTaskQueue()
	}
	if _, unique, sticky := strings.Cut(queue.GetName(), ":"); sticky {
		queue.Name = identity + ":" + unique
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

// stage is a task queue with a client, and a worker whose requests all go to one handler.
type stage struct {
	*pollkeeper.Client
	t        *testing.T
	ctx      context.Context
	temporal client.Client
	queue    string
}

func newStage(t *testing.T, temporal client.Client, queue string, api http.Handler) *stage {
	t.Helper()
	return newStageWith(t, temporal, queue, pollkeeper.Config{
		Transport: inProcess{api}, SearchAttributes: true,
		Store:  activities.Store{SQLite: filepath.Join(t.TempDir(), "store.db")},
		Sinks:  map[string]activities.Sink{"nowhere": {Func: func(context.Context, activities.Delivery) error { return nil }}},
		Checks: map[string]activities.Check{"echo": {Func: func(_ context.Context, args []byte) ([]byte, error) { return args, nil }}},
	})
}

func newStageWith(t *testing.T, temporal client.Client, queue string, config pollkeeper.Config) *stage {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	w := worker.New(temporal, queue, worker.Options{Identity: identity, Plugins: []worker.Plugin{pollkeeper.Plugin(config)}})
	w.RegisterWorkflow(host)
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
	return &stage{pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{TaskQueue: queue}), t, ctx, temporal, queue}
}

func (s *stage) parse(document string) spec.Spec {
	s.t.Helper()
	run, err := spec.Parse([]byte(document))
	require.NoError(s.t, err)
	return run
}

func (s *stage) start(run spec.Spec) (id string) {
	s.t.Helper()
	started, err := s.Start(s.ctx, run, pollkeeper.StartOptions{})
	require.NoError(s.t, err)
	return started.ID
}

// until follows a run to its first status that passes.
func (s *stage) until(id string, passes func(spec.Status) bool) {
	s.t.Helper()
	for status, err := range s.Follow(s.ctx, id) {
		require.NoError(s.t, err)
		if passes(status) {
			return
		}
	}
	require.FailNow(s.t, id+" ended first")
}

// startRoster has the worker take a shift, so that the next quiet run gets one at once.
func (s *stage) startRoster(api *fakeAPI) {
	s.t.Helper()
	api.script("/first", job("running"))
	id := s.start(s.parse(`{kind: wait, id: first-on-` + s.queue + `, poll: {every: 100ms}, ` + strings.Replace(jobRules, "/job", "/first", 1) + `}`))
	require.Eventually(s.t, func() bool {
		described, err := s.temporal.DescribeWorkflowExecution(s.ctx, id, "")
		return err == nil && slices.ContainsFunc(described.GetPendingActivities(), func(a *workflow.PendingActivityInfo) bool {
			return a.GetActivityType().GetName() == wire.ShiftActivity
		})
	}, patience, 50*time.Millisecond)
	s.cancel(id)
}

func requested(count int) func(spec.Status) bool {
	return func(status spec.Status) bool { return status.Spent.Requests >= count }
}

func pending(count int) func(spec.Status) bool {
	return func(status spec.Status) bool { return status.Feed.Pending == count }
}

func (s *stage) ends(id string, outcome spec.Outcome) spec.Receipt {
	s.t.Helper()
	receipt, err := s.Result(s.ctx, id)
	require.NoError(s.t, err)
	require.Equal(s.t, outcome, receipt.Outcome, receipt.Message)
	return receipt
}

func (s *stage) cancel(id string) spec.Receipt {
	s.t.Helper()
	require.NoError(s.t, s.Cancel(s.ctx, id))
	return s.ends(id, spec.Cancelled)
}

func (s *stage) steer(id string, message func(context.Context, string) (spec.Status, error)) {
	s.t.Helper()
	_, err := message(s.ctx, id)
	require.NoError(s.t, err)
}

func (s *stage) patch(id, patch string) {
	s.t.Helper()
	_, err := s.Patch(s.ctx, id, json.RawMessage(patch))
	require.NoError(s.t, err)
}

func (s *stage) push(id, item string) {
	s.t.Helper()
	_, err := s.Push(s.ctx, id, json.RawMessage(item))
	require.NoError(s.t, err)
}

func (s *stage) inbox(id string) []spec.Event {
	s.t.Helper()
	events, err := s.Inbox(s.ctx, id)
	require.NoError(s.t, err)
	return events
}

// ack acknowledges the oldest events.
func (s *stage) ack(id string, count int) {
	s.t.Helper()
	require.NoError(s.t, s.Ack(s.ctx, id, s.inbox(id)[count-1].ID))
}

func (s *stage) await(signal <-chan struct{}) {
	s.t.Helper()
	select {
	case <-signal:
	case <-s.ctx.Done():
		require.FailNow(s.t, "nothing came")
	}
}
