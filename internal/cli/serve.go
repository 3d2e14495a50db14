package cli

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/ops"
)

const (
	defaultMaxActivities = 10000
	// Go sizes the heap's headroom by goroutine stacks too, and a worker's memory is mostly the stacks of idle shifts.
	workerGCPercent = 40
	// stopGrace lets requests in flight end, which keeps their runs' counts exact.
	stopGrace = 8 * time.Second
)

// serveFlags are shared by the commands that run a worker until they are stopped.
type serveFlags struct {
	target        targetFlags
	worker        configFlags
	maxActivities countFlag
	listen        addressFlag
	logs          logFlags
}

func (f *serveFlags) register(a *app, flags *pflag.FlagSet) {
	f.worker.register(flags)
	f.maxActivities = defaultMaxActivities
	flags.Var(&f.maxActivities, "max-activities", "run at most `N` polls at once")
	flags.Var(&f.listen, "listen", "serve /metrics, /healthz and /readyz at `ADDR`, such as localhost:9464")
	f.logs.register(a, flags)
}

func (a *app) workerCommand() *cobra.Command {
	var f serveFlags
	var checked addressFlag
	command := &cobra.Command{
		Use:   "worker",
		Short: "Run a worker for an external Temporal",
		Long: `Run a worker, which makes the requests of every run on its task queue, until SIGINT or
SIGTERM. Only the worker holds secrets: "pollkeeper schema config" describes its config.
With no address or profile it uses ` + defaultAddress + `.`,
		Example: `  pollkeeper worker --config examples/worker.config.yaml
  TEMPORAL_API_KEY=... pollkeeper worker --address temporal.example.com:7233 --namespace prod`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context, _ []string) error {
			if checked != "" {
				return ops.CheckReady(ctx, string(checked))
			}
			return a.work(ctx, f)
		}),
	}
	f.register(a, command.Flags())
	command.Flags().Var(&checked, "check-ready", "run no worker; exit 0 if the one that listens at `ADDR` is ready, or else 1")
	f.target.registerServer(command.Flags())
	return command
}

func (a *app) work(ctx context.Context, f serveFlags) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(workerGCPercent)
	}
	config, err := f.worker.load()
	if err != nil {
		return err
	}
	t, err := f.target.choose(false)
	if err != nil {
		return err
	}
	logger, options := f.logs.open(a.Stderr), *t.external
	m, err := listen(f.listen, logger)
	if err != nil {
		return err
	}
	defer m.close()
	options.MetricsHandler = m.metrics()
	if onLoopback(options.HostPort) { // where the SDK's gzip only costs CPU
		options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
	}
	s, err := dial(ctx, t, options, logger)
	if err != nil {
		return err
	}
	defer s.close()
	f.logs.announce(a, logger, fmt.Sprintf("Using %s.", t))
	return f.serve(ctx, s, config, logger, m)
}

func onLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

func (a *app) devCommand() *cobra.Command {
	var f serveFlags
	port, uiPort := countFlag(7233), countFlag(8233)
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run an engine, a worker and Temporal's Web UI",
		Long: `Run a Temporal engine, a worker and Temporal's Web UI in one process, on loopback only,
until SIGINT or SIGTERM. Without --state, all is forgotten when it stops.`,
		Example: `  pollkeeper dev --state .pollkeeper
  pollkeeper run examples/wait.yaml --detach     # in another terminal
  pollkeeper list`,
		Args: cobra.NoArgs,
		RunE: action(func(ctx context.Context, _ []string) error { return a.dev(ctx, f, int(port), int(uiPort)) }),
	}
	command.Flags().StringVar(&f.target.stateDir, "state", "", "keep the engine's state in `DIR`")
	command.Flags().Var(&port, "port", "`PORT` for clients and workers")
	command.Flags().Var(&uiPort, "ui-port", "`PORT` for the Web UI")
	f.register(a, command.Flags())
	f.target.registerTaskQueue(command.Flags())
	return command
}

func (a *app) dev(ctx context.Context, f serveFlags, port, uiPort int) error {
	if max(port, uiPort) > math.MaxUint16 || port == uiPort {
		return usagef("--port and --ui-port must be two different ports, up to %d", math.MaxUint16)
	}
	config, err := f.worker.load()
	if err != nil {
		return err
	}
	t, logger := target{taskQueue: f.target.taskQueue, stateDir: f.target.stateDir}, f.logs.open(a.Stderr)
	m, err := listen(f.listen, logger)
	if err != nil {
		return err
	}
	defer m.close()
	options := EngineOptions{Address: localAddress(port), UIAddress: localAddress(uiPort), Logger: logger}
	options.Warn = func(message string) { logger.Error(message) }
	s, err := a.openEngine(ctx, t, options, logger, m.metrics())
	if err != nil {
		return err
	}
	defer s.close()
	f.logs.announce(a, logger, fmt.Sprintf("Using %s.", t),
		"  Temporal  "+options.Address,
		"  Web UI    http://"+options.UIAddress,
		"  Try       pollkeeper wait URL --address "+options.Address+t.taskQueueFlag())
	return f.serve(ctx, s, config, logger, m)
}

func localAddress(port int) string { return net.JoinHostPort("localhost", strconv.Itoa(port)) }

// serve hosts a worker until ctx ends or the worker fails.
func (f serveFlags) serve(ctx context.Context, s *session, config activities.Config, logger *slog.Logger, m monitor) error {
	failed, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	err := s.hostWorker(config, worker.Options{
		MaxConcurrentActivityExecutionSize: int(f.maxActivities),
		WorkerStopTimeout:                  stopGrace,
		OnFatalError:                       fail,
	})
	if err != nil {
		return err
	}
	m.started(ctx, s)
	select {
	case <-failed.Done():
		return fmt.Errorf("the worker failed: %w", context.Cause(failed))
	case <-ctx.Done():
		logger.Info("Stopping; interrupt again to quit at once")
		return nil
	}
}
