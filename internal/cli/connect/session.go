package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
)

// Session is a connection to Temporal, with the engine and worker that this process hosts for it.
type Session struct {
	*pollkeeper.Client
	Target Target
	// OwnsEngine is set if the engine runs in this process, so that no other process polls for its runs.
	OwnsEngine bool

	temporal  client.Client
	progress  *view.Progress
	hasWorker bool
	cleanups  []func()
	plugin    reloader         // of the worker that the session hosts
	ownStore  activities.Store // set once a private engine has needed it
}

// reloader is the part of Pollkeeper's plugin that only the commands use.
type reloader interface {
	Reload(activities.Config) error
}

// Close stops the session's workers, then its connection, then its engine.
func (s *Session) Close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// Ping fails if Temporal does not answer.
func (s *Session) Ping(ctx context.Context) error {
	if _, err := s.temporal.CheckHealth(ctx, &client.CheckHealthRequest{}); err != nil {
		return s.Target.explain("Temporal", err)
	}
	return nil
}

// HostWorker runs a worker for workflows and activities until the session closes.
func (s *Session) HostWorker(config activities.Config, options worker.Options) error {
	if external := s.Target.External; external != nil && external.DataConverter != nil {
		options.DeadlockDetectionTimeout = workflowTaskTimeout // By default a second of calls to the codec counts as a deadlock.
	}
	// The SDK's default pollers serve only cached runs while those have a backlog, so on a busy worker a new run would never start.
	// This gives cached runs and other runs two pollers each.
	options.WorkflowTaskPollerBehavior = worker.NewPollerBehaviorAutoscaling(worker.PollerBehaviorAutoscalingOptions{
		MinimumNumberOfPollers: 2, MaximumNumberOfPollers: 2,
	})
	plugin := pollkeeper.Plugin(s.withEngineSettings(config))
	options.Plugins, s.plugin = []worker.Plugin{plugin}, plugin.(reloader)
	w := worker.New(s.temporal, s.Target.TaskQueue, options)
	if err := w.Start(); err != nil {
		if isDenied(err) {
			err = s.Target.explain(s.Target.String(), err)
		}
		return fmt.Errorf("starting the worker: %w", err)
	}
	s.hasWorker, s.cleanups = true, append(s.cleanups, w.Stop)
	return nil
}

// Reload gives the worker of [Session.HostWorker] another config. After an error it keeps the one that it has.
func (s *Session) Reload(config activities.Config) error {
	return s.plugin.Reload(s.withEngineSettings(config))
}

// withEngineSettings adds what a private engine provides to a config.
func (s *Session) withEngineSettings(config activities.Config) activities.Config {
	config.SearchAttributes = config.SearchAttributes || s.OwnsEngine
	if none := (activities.Store{}); s.OwnsEngine && config.Store == none {
		if s.ownStore == none {
			s.ownStore = s.engineStore()
		}
		config.Store = s.ownStore
	}
	return config
}

// HostForegroundWorker hosts a worker that reacts to Ctrl-C quickly. A cancel may reach a running request only with a
// heartbeat, so this worker sends them often.
func (s *Session) HostForegroundWorker(config activities.Config) error {
	return s.HostWorker(config, worker.Options{MaxHeartbeatThrottleInterval: 500 * time.Millisecond})
}

// hostWorkflows runs a worker that answers queries and cancels, and makes no requests.
func (s *Session) hostWorkflows(store activities.Store) error {
	return s.HostWorker(activities.Config{Store: store}, worker.Options{LocalActivityWorkerOnly: true})
}

// NoteMissingWorker tells the user if no worker serves the task queue. That is only advice, so a failure to find out is
// ignored.
func (s *Session) NoteMissingWorker(ctx context.Context) {
	if s.hasWorker || s.Target.External == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	if served, err := s.HasWorker(ctx); err == nil && !served {
		s.progress.Notef(`No worker serves task queue %s. Nothing happens until one does: run "pollkeeper worker%s".`,
			s.Target.TaskQueue, s.Target.TaskQueueFlag())
	}
}

// IsRunning reports whether a run is still going, and tells the user if it has no worker to answer for it.
func (s *Session) IsRunning(ctx context.Context, id string) (bool, error) {
	_, err := s.Receipt(ctx, id)
	if !errors.Is(err, pollkeeper.ErrRunning) {
		return false, err
	}
	s.NoteMissingWorker(ctx)
	return true, nil
}

// RequireRunning fails for a run that has ended.
func (s *Session) RequireRunning(ctx context.Context, id string) error {
	running, err := s.IsRunning(ctx, id)
	if err == nil && !running {
		return fmt.Errorf(`%s has ended, so it cannot be changed; "receipt" shows how`, id)
	}
	return err
}
