package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/engine/statedir"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/workflows"
)

const (
	// callTimeout bounds a call to Temporal that should answer at once.
	callTimeout = 15 * time.Second
	// A cancel may reach a running request only with a heartbeat.
	foregroundHeartbeat = 500 * time.Millisecond
)

// session is a connection to Temporal, with the engine and worker that this process hosts for it.
type session struct {
	*pollkeeper.Client
	target     target
	temporal   client.Client
	ownsEngine bool
	hasWorker  bool
	cleanups   []func()
}

func (s *session) onClose(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *session) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

// open connects to an external target, or starts a private one. A state directory must have no owner.
func (a *app) open(ctx context.Context, t target) (*session, error) {
	if t.external != nil {
		return dial(ctx, t, *t.external, quiet())
	}
	warn := func(message string) { a.progress.Notef("warning: %s", message) }
	return a.openEngine(ctx, t, EngineOptions{Warn: warn}, quiet(), client.MetricsNopHandler)
}

func (a *app) openEngine(ctx context.Context, t target, options EngineOptions, logger *slog.Logger, metrics client.MetricsHandler) (*session, error) {
	if a.StartEngine == nil {
		return nil, usagef("--state: this program has no engine to open %s with; use cmd/pollkeeper, or --address", t.stateDir)
	}
	options.Dir, options.SearchAttributes = t.stateDir, wire.SearchAttributes[:]
	engine, err := a.StartEngine(ctx, options)
	if errors.Is(err, statedir.ErrOwned) {
		return nil, fmt.Errorf(`%w, so no more work can start there; use "attach", another directory, or "pollkeeper dev" for several runs`, err)
	}
	if err != nil {
		return nil, err
	}
	stop := func() {
		if err := engine.Stop(); err != nil {
			a.progress.Notef("warning: stopping the engine: %v", err)
		}
	}
	// On loopback, the SDK's gzip only costs CPU.
	uncompressed := client.ConnectionOptions{GrpcCompression: &client.GrpcCompressionNone{}}
	s, err := dial(ctx, t, client.Options{HostPort: engine.Address(), ConnectionOptions: uncompressed, MetricsHandler: metrics}, logger)
	if err != nil {
		stop()
		return nil, err
	}
	s.ownsEngine = true
	s.cleanups = slices.Insert(s.cleanups, 0, stop)
	return s, nil
}

func dial(ctx context.Context, t target, options client.Options, logger *slog.Logger) (*session, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	options.Logger = log.NewStructuredLogger(logger)
	temporal, err := client.DialContext(ctx, options)
	if err != nil && t.external != nil && t.chosenBy == "" {
		return nil, fmt.Errorf(`no Temporal at %s: start one with "pollkeeper dev", or name one with --address or --state (%w)`, options.HostPort, err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", t, err)
	}
	runs := pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{TaskQueue: t.taskQueue, DataConverter: options.DataConverter})
	s := &session{Client: runs, target: t, temporal: temporal}
	s.onClose(temporal.Close)
	return s, nil
}

// hostWorker runs a whole worker until the session closes.
func (s *session) hostWorker(config activities.Config, options worker.Options) error {
	config.SearchAttributes = config.SearchAttributes || s.ownsEngine
	options.Plugins = []worker.Plugin{pollkeeper.Plugin(config)}
	return s.host(worker.New(s.temporal, s.target.taskQueue, options))
}

func (s *session) hostForegroundWorker(config activities.Config) error {
	return s.hostWorker(config, worker.Options{MaxHeartbeatThrottleInterval: foregroundHeartbeat})
}

// hostWorkflows runs a worker that answers queries and cancels, and makes no requests.
func (s *session) hostWorkflows() error {
	w := worker.New(s.temporal, s.target.taskQueue, worker.Options{LocalActivityWorkerOnly: true})
	workflows.Register(w, workflows.Options{SearchAttributes: s.ownsEngine})
	return s.host(w)
}

func (s *session) host(w worker.Worker) error {
	if err := w.Start(); err != nil {
		return fmt.Errorf("starting the worker: %w", err)
	}
	s.hasWorker = true
	s.onClose(w.Stop)
	return nil
}

// noteMissingWorker only advises, so it stays silent if Temporal will not tell.
func (a *app) noteMissingWorker(ctx context.Context, s *session) {
	if s.hasWorker || s.target.external == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if served, err := s.HasWorker(ctx); err == nil && !served {
		a.progress.Notef(`No worker serves task queue %s. Nothing happens until one does: run "pollkeeper worker%s".`,
			s.target.taskQueue, s.target.taskQueueFlag())
	}
}
