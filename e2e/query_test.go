package e2e

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// withImpostor serves the queue with other code under a workflow's name, until stop is called.
func (s *stage) withImpostor(name string, run func(workflow.Context) error) (stop func()) {
	w := worker.New(shared.temporal, s.queue, worker.Options{})
	w.RegisterWorkflowWithOptions(run, workflow.RegisterOptions{Name: name})
	require.NoError(s.t, w.Start())
	stop = sync.OnceFunc(w.Stop)
	s.t.Cleanup(stop)
	return stop
}

func forEver(ctx workflow.Context) error { return workflow.Await(ctx, func() bool { return false }) }

func (s *stage) followToTheEnd(id string) error {
	for _, err := range s.Follow(s.ctx, id) {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestAQueryThatCannotSucceedIsReturned(t *testing.T) {
	t.Parallel()
	for want, handler := range map[string]func() (string, error){
		"unknown queryType": nil,
		"it is broken":      func() (string, error) { return "", errors.New("it is broken") },
		"unable to decode":  func() (string, error) { return "neither a status nor an inbox", nil },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newStage(t)
			s.withImpostor(wire.WatchWorkflow, func(ctx workflow.Context) error {
				if handler != nil {
					assert.NoError(t, workflow.SetQueryHandler(ctx, wire.StatusQuery, handler))
					assert.NoError(t, workflow.SetQueryHandler(ctx, wire.PackedInboxQuery, handler))
				}
				return forEver(ctx)
			})
			id := s.start(idleWatch(s.queue, "https://api.test/"))

			assert.ErrorContains(t, s.followToTheEnd(id), want)
			assert.ErrorContains(t, s.Consume(s.ctx, id, 1, func(context.Context, []spec.Event) error { return nil }), want)
		})
	}
}

// queryWatcher reports each query that fails.
type queryWatcher struct {
	client.Client
	failed chan error
}

func (w queryWatcher) QueryWorkflow(ctx context.Context, id, run, name string, args ...any) (converter.EncodedValue, error) {
	answer, err := w.Client.QueryWorkflow(ctx, id, run, name, args...)
	if err != nil {
		select {
		case w.failed <- err:
		default:
		}
	}
	return answer, err
}

func TestAWorkerThatCannotReplayIsOutlasted(t *testing.T) {
	t.Parallel()
	for name, old := range map[string]struct {
		workflow string
		run      func(workflow.Context) error
	}{
		"it panics":               {wire.WatchWorkflow, func(workflow.Context) error { panic("upgrade the worker") }},
		"it decides differently":  {wire.WatchWorkflow, func(ctx workflow.Context) error { return workflow.Sleep(ctx, time.Hour) }},
		"it has no such workflow": {"Other", forEver},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t)
			first := worker.New(shared.temporal, s.queue, worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(pollkeeper.Config{})}})
			require.NoError(t, first.Start())
			id := s.start(idleWatch(s.queue, newAPI(t, body(`{"items": []}`)).url))
			s.until(id, observed)
			first.Stop()
			stopOld := s.withImpostor(old.workflow, old.run)

			temporal := queryWatcher{shared.temporal, make(chan error)}
			reader := &stage{Client: pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{}), t: t, ctx: s.ctx}
			followed := make(chan error, 1)
			go func() { followed <- reader.followToTheEnd(id) }()
			for refusals := 0; refusals < 2; {
				select {
				case err := <-temporal.failed:
					if _, answered := errors.AsType[*serviceerror.QueryFailed](err); answered {
						refusals++
					}
				case err := <-followed:
					require.FailNow(t, "Follow gave up", "%v", err)
				}
			}
			stopOld()
			s.withWorker(pollkeeper.Config{})
			s.cancel(id)
			assert.NoError(t, receive(t, followed))
		})
	}
}
