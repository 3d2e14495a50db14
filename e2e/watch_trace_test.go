package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// lateFeed has five records, of which R3 becomes visible after a later poll has passed its time. Poll n
// sees the feed at minute 10n. Pages hold three records, so the second poll's first page ends with R3.
type lateFeed struct {
	zero  time.Time
	polls atomic.Int64
}

func (f *lateFeed) serve(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if !query.Has("rest") {
		f.polls.Add(1)
	}
	since, _ := time.Parse(time.RFC3339, query.Get("since"))
	items := []map[string]any{}
	for i, record := range []struct{ updated, visible int64 }{{3, 3}, {8, 8}, {9, 12}, {14, 14}, {18, 18}} {
		if at := f.minute(record.updated); record.visible <= 10*f.polls.Load() && !at.Before(since) {
			items = append(items, map[string]any{"id": fmt.Sprintf("R%d", i+1), "updated": at})
		}
	}
	if query.Has("rest") {
		items = items[3:]
	} else if len(items) > 3 {
		items = items[:3]
		w.Header().Set("Link", fmt.Sprintf(`<?rest=1&%s>; rel="next"`, r.URL.RawQuery))
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"items": items})
}

func (f *lateFeed) minute(n int64) time.Time { return f.zero.Add(time.Duration(n) * time.Minute) }

// death cuts a worker off from Temporal between a delivery and its report.
type death struct {
	interceptor.WorkerInterceptorBase
	due  func() bool
	dead context.Context
	die  context.CancelFunc
}

type dyingActivity struct {
	interceptor.ActivityInboundInterceptorBase
	death *death
}

func (d *death) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &dyingActivity{interceptor.ActivityInboundInterceptorBase{Next: next}, d}
}

func (a *dyingActivity) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	result, err := a.Next.ExecuteActivity(ctx, in)
	if activity.GetInfo(ctx).ActivityType.Name == wire.DeliverActivity && a.death.due() {
		a.death.die()
	}
	return result, err
}

func (d *death) sever(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if d.dead.Err() != nil {
		return status.Error(codes.Canceled, "the worker is dead")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(d.dead, cancel)()
	return invoke(ctx, method, request, reply, conn, options...)
}

// workUntilDeath serves the queue, and returns once the worker has died after a delivery.
func (s *stage) workUntilDeath(config pollkeeper.Config, due func() bool) {
	s.t.Helper()
	d := &death{due: due}
	d.dead, d.die = context.WithCancel(s.t.Context())
	mortal, err := client.Dial(client.Options{
		HostPort:          shared.address,
		Logger:            log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		ConnectionOptions: client.ConnectionOptions{DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(d.sever)}},
	})
	require.NoError(s.t, err)
	defer mortal.Close()
	w := worker.New(mortal, s.queue, worker.Options{
		Plugins:      []worker.Plugin{pollkeeper.Plugin(config)},
		Interceptors: []interceptor.WorkerInterceptor{d},
	})
	require.NoError(s.t, w.Start())
	defer w.Stop()
	receive(s.t, d.dead.Done())
}

// runTrace polls the late feed three times, and loses a worker after R3. Actions returns the
// keys that were acted on, once there are at least that many.
func (s *stage) runTrace(config pollkeeper.Config, target spec.Target, actions func(least int) []string) {
	t := s.t
	feed := &lateFeed{zero: time.Now().UTC().Add(-time.Hour).Truncate(time.Minute)}
	watch := listWatch(newAPI(t, feed.serve).url)
	watch.ID, watch.Updated, watch.Since.Param, watch.Deliver.Target = s.queue, ".updated", "since", target
	watch.Budget.Polls = 3
	id := s.start(watch)

	s.workUntilDeath(config, func() bool { return feed.polls.Load() == 2 })
	require.Equal(t, []string{"R1", "R2", "R3"}, actions(3))
	receipt := s.withWorker(config).result(id)

	requireEnding(t, receipt, spec.BudgetExhausted, spec.ReasonPolls)
	assert.Equal(t, []string{"R1", "R2", "R3", "R4", "R5"}, actions(5))
	assert.Equal(t, 5, receipt.Feed.Delivered)
	assert.Equal(t, feed.minute(18), receipt.Feed.Watermark)
	assert.EqualValues(t, 3, feed.polls.Load())
	assert.True(t, slices.ContainsFunc(s.history(id), func(event *history.HistoryEvent) bool {
		return event.GetActivityTaskTimedOutEventAttributes() != nil
	}), "the delivery's result was lost")
	s.replayRuns(id)
}

func TestAFileSinkGetsEachRecordOnceThoughTheWorkerDies(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "events.ndjson")
	config := pollkeeper.Config{Sinks: map[string]activities.Sink{"archive": {File: path}}}

	newStage(t).runTrace(config, spec.Target{Sink: "archive"}, func(int) (keys []string) {
		written, err := os.ReadFile(path)
		require.NoError(t, err)
		for line := range strings.Lines(string(written)) {
			var event spec.Event
			require.NoError(t, json.Unmarshal([]byte(line), &event))
			keys = append(keys, event.Key)
		}
		return keys
	})
}

// actor is a workflow that ends at once, so only the watch can keep it from being started again.
type actor struct {
	mutex sync.Mutex
	runs  map[string]spec.Event
}

func (a *actor) Act(ctx workflow.Context, event spec.Event) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.runs[workflow.GetInfo(ctx).WorkflowExecution.RunID] = event
	return nil
}

func (a *actor) events() []spec.Event {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.Collect(maps.Values(a.runs))
}

func TestEachRecordStartsOneWorkflowThoughTheWorkerDies(t *testing.T) {
	t.Parallel()
	acts := &actor{runs: map[string]spec.Event{}}
	host := newStage(t).withWorker(pollkeeper.Config{}, acts.Act)

	newStage(t).runTrace(pollkeeper.Config{}, spec.Target{Workflow: "Act", TaskQueue: host.queue}, func(least int) []string {
		require.Eventually(t, func() bool { return len(acts.events()) >= least }, patience, 10*time.Millisecond)
		for _, event := range acts.events() { // a repeat would be the ID's latest run
			require.NoError(t, shared.temporal.GetWorkflow(host.ctx, event.ID, "").Get(host.ctx, nil))
		}
		return slices.Sorted(slices.Values(keysOf(acts.events())))
	})
}
