// Package e2e tests Pollkeeper as a whole, on a real Temporal server and real HTTP over loopback.
package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/engine"
	"github.com/pollkeeper/pollkeeper/spec"
)

// patience only turns a hang into a failure; no test measures speed.
const patience = 4 * time.Minute

// shared is set by TestMain, and only read afterwards.
var shared struct {
	address  string
	temporal client.Client
	binary   func() (string, error)
}

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	dir, err := os.MkdirTemp("", "pollkeeper-e2e-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	shared.binary = buildOnce(dir)

	server, err := engine.Start(context.Background(), engine.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = server.Stop() }()
	shared.address = server.Address()

	quiet := log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	if shared.temporal, err = client.Dial(client.Options{HostPort: shared.address, Logger: quiet}); err != nil {
		return err
	}
	defer shared.temporal.Close()
	m.Run() // its result becomes the exit code when TestMain returns
	return nil
}

// stage is one test's task queue on the shared server, and a client for it.
type stage struct {
	*pollkeeper.Client
	t     *testing.T
	ctx   context.Context
	queue string
}

// newStage returns a stage with no worker. Its queue's name also serves as a unique ID or label.
func newStage(t *testing.T) *stage {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	queue := "e2e-" + strings.ToLower(rand.Text())
	return &stage{Client: pollkeeper.NewClient(shared.temporal, pollkeeper.ClientOptions{TaskQueue: queue}), t: t, ctx: ctx, queue: queue}
}

// withWorker serves the queue, and a host's own workflows, until the test ends.
func (s *stage) withWorker(config pollkeeper.Config, workflows ...any) *stage {
	s.t.Helper()
	w := worker.New(shared.temporal, s.queue, worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(config)}, DeadlockDetectionTimeout: patience})
	for _, workflow := range workflows {
		w.RegisterWorkflow(workflow)
	}
	require.NoError(s.t, w.Start())
	s.t.Cleanup(w.Stop)
	return s
}

func (s *stage) start(run spec.Spec) (id string) {
	s.t.Helper()
	started, err := s.Start(s.ctx, run, pollkeeper.StartOptions{})
	require.NoError(s.t, err)
	return started.ID
}

func (s *stage) result(id string) spec.Receipt {
	s.t.Helper()
	receipt, err := s.Result(s.ctx, id)
	require.NoError(s.t, err)
	return receipt
}

func (s *stage) cancel(id string) spec.Receipt {
	s.t.Helper()
	require.NoError(s.t, s.Cancel(s.ctx, id))
	return s.result(id)
}

// until follows a run and returns its first status that passes.
func (s *stage) until(id string, passes func(spec.Status) bool) spec.Status {
	s.t.Helper()
	var last spec.Status
	for status, err := range s.Follow(s.ctx, id) {
		require.NoError(s.t, err)
		if last = status; passes(status) {
			return status
		}
	}
	require.FailNow(s.t, "the run ended first", "%+v", last.Receipt)
	return last
}

// history returns the events of an ID's latest run.
func (s *stage) history(id string) (events []*history.HistoryEvent) {
	s.t.Helper()
	for all := shared.temporal.GetWorkflowHistory(s.ctx, id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
		event, err := all.Next()
		require.NoError(s.t, err)
		events = append(events, event)
	}
	return events
}

func requireEnding(t *testing.T, receipt spec.Receipt, outcome spec.Outcome, reason spec.Reason) {
	t.Helper()
	require.Equal(t, outcome, receipt.Outcome, receipt.Message)
	require.Equal(t, reason, receipt.Reason, receipt.Message)
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		require.FailNow(t, "nothing came")
	}
	return value
}
