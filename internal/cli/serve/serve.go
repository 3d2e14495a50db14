// Package serve has the commands that run a worker until they are stopped: "worker" and "dev".
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/internal/ops"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	defaultMaxActivities = 10000
	// workerGCPercent is low because Go counts goroutine stacks when it sizes the heap, and idle shifts have many.
	workerGCPercent = 40
	// cachedRuns bounds the workflows that are kept in memory, at about 100 KB each. One that is in a shift is seldom needed.
	cachedRuns = 1000
	// stopGrace lets requests in flight end, which keeps their runs' counts exact.
	stopGrace = 8 * time.Second
)

// WorkerCommand returns the command that runs a worker for an external Temporal.
func WorkerCommand(c connect.Connector, stderr io.Writer) *cobra.Command {
	s := newServer(c, stderr)
	var checked addressFlag
	command := &cobra.Command{
		Use:   "worker",
		Short: "Run a worker for an external Temporal",
		Long: `Run a worker, which makes the requests of every run on its task queue, until SIGINT or
SIGTERM. Only the worker holds secrets: "pollkeeper schema config" describes its config.
SIGHUP makes it read the config again.
With no address or profile it uses ` + connect.DefaultAddress + `.`,
		Example: `  pollkeeper worker --config examples/worker.config.yaml
  TEMPORAL_API_KEY=... pollkeeper worker --address temporal.example.com:7233 --namespace prod`,
		Args: cobra.NoArgs,
		RunE: exit.Action(func(ctx context.Context, _ []string) error {
			if checked != "" {
				return ops.CheckReady(ctx, string(checked))
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(workerGCPercent)
			}
			worker.SetStickyWorkflowCacheSize(cachedRuns)
			t, err := s.target.Choose(false)
			if err != nil {
				return err
			}
			config, err := s.loadConfig()
			if err != nil {
				return err
			}
			return s.serve(ctx, t, config)
		}),
	}
	s.register(command.Flags())
	command.Flags().Var(&checked, "check-ready", "run no worker; exit 0 if the one that listens at `ADDR` is ready, or else 1")
	s.target.RegisterServer(command.Flags())
	return command
}

// server has the flags and the steps that both commands share.
type server struct {
	connector     connect.Connector
	target        connect.Flags
	config        input.ConfigFlags
	maxActivities input.Count
	nexus         bool
	listen        addressFlag
	collector     string
	logs          logFlags
}

func newServer(c connect.Connector, stderr io.Writer) *server {
	return &server{connector: c, maxActivities: defaultMaxActivities, logs: logFlags{stderr: stderr, progress: c.Progress}}
}

func (s *server) register(flags *pflag.FlagSet) {
	s.config.Register(flags)
	flags.Var(&s.maxActivities, "max-activities", "run at most `N` polls at once")
	flags.BoolVar(&s.nexus, "nexus", false, "offer waits and groups to other namespaces as a Nexus service")
	flags.Var(&s.listen, "listen", "serve /metrics, /healthz and /readyz at `ADDR`, such as localhost:9464")
	flags.StringVar(&s.collector, "otlp-endpoint", "", "send a span for each request to the collector at `URL`")
	s.logs.register(flags)
}

func (s *server) loadConfig() (pollkeeper.Config, error) {
	config, err := s.config.Load()
	config.Nexus = config.Nexus || s.nexus
	return config, err
}

// serve hosts a worker until ctx ends or the worker fails. It shows the hints once it has reached Temporal.
func (s *server) serve(ctx context.Context, t connect.Target, config pollkeeper.Config, hints ...string) (err error) {
	// This is not checked as the flag is parsed, because pflag's error would repeat a key that is in the URL.
	if err := ops.CheckCollector(s.collector); err != nil && s.collector != "" {
		return exit.Usagef("--otlp-endpoint: %w", err)
	}
	hangups := watchHangups(s.logs.stderr)
	defer hangups.stop()
	c, logger := s.connector, s.logs.open()
	c.Engine.Logger, c.Engine.Warn = logger, func(message string) { logger.Error(message) }
	var monitor *ops.Server
	if s.listen != "" {
		if monitor, err = ops.Listen(string(s.listen), logger); err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
		defer monitor.Close()
		logger.Info("Serving /metrics, /healthz and /readyz", "address", monitor.Address())
		c.Metrics = monitor.Metrics()
	}
	traces, stopTraces, err := ops.ExportTraces(ctx, s.collector, logger)
	if err != nil && s.collector != "" {
		return exit.Usagef("--otlp-endpoint: %w", err)
	} else if err != nil { // The variables may be meant for other programs, so they do not stop this one.
		logger.Warn("no traces are exported", "error", err)
	}
	defer stopTraces()
	config.TracerProvider = traces
	session, err := c.Open(ctx, t)
	if err != nil {
		return err
	}
	defer session.Close()
	s.logs.announce(logger, append([]string{fmt.Sprintf("Using %s.", t)}, hints...))

	failed, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	options := worker.Options{MaxConcurrentActivityExecutionSize: int(s.maxActivities), WorkerStopTimeout: stopGrace, OnFatalError: fail}
	if err := session.HostWorker(config, options); err != nil {
		return err
	}
	if monitor != nil {
		list := func(ctx context.Context) ([]spec.Summary, error) {
			return session.List(ctx, pollkeeper.ListOptions{IncludeDeadWatches: true})
		}
		monitor.Started(ops.Worker{Stopping: ctx.Done(), Ping: session.Ping, List: list})
	}
	for {
		select {
		case <-failed.Done():
			return fmt.Errorf("the worker failed: %w", context.Cause(failed))
		case <-ctx.Done():
			logger.Info("Stopping; interrupt again to quit at once")
			return nil
		case <-hangups.signals:
			if hangups.terminalClosed() {
				return nil
			}
			s.reload(session, logger)
		}
	}
}

// addressFlag is a port, with or without a host.
type addressFlag string

func (f *addressFlag) Type() string { return "address" }

func (f *addressFlag) String() string { return string(*f) }

func (f *addressFlag) Set(value string) error {
	_, port, _ := net.SplitHostPort(value) // After an error the port is empty, which is refused below.
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return errors.New("write HOST:PORT or :PORT, such as localhost:9464")
	}
	*f = addressFlag(value)
	return nil
}
