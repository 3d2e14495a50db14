package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/engine/statedir"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

// CallTimeout bounds a call to Temporal that should answer at once.
const CallTimeout = 15 * time.Second

// Engine is a Temporal server that runs in this process.
type Engine interface {
	Address() string
	Stop() error
}

// EngineOptions repeats the fields of engine.Options, so that this package need not import the Temporal server.
type EngineOptions struct {
	Dir              string
	Address          string
	UIAddress        string
	HTTPAddress      string
	SearchAttributes []string
	Logger           *slog.Logger
	Warn             func(message string)
}

// Connector opens sessions.
type Connector struct {
	// StartEngine is nil in a program that has no engine.
	StartEngine func(context.Context, EngineOptions) (Engine, error)
	Progress    *view.Progress
	// Engine is given to a private engine. The SDK writes to its Logger too, also with an external Temporal.
	Engine  EngineOptions
	Metrics client.MetricsHandler
}

// Open connects to an external target, or starts a private engine. It fails if another process owns the state directory.
func (c Connector) Open(ctx context.Context, t Target) (*Session, error) {
	if t.External != nil {
		return c.dial(ctx, t, *t.External)
	}
	if c.StartEngine == nil {
		return nil, exit.Usagef("--state: this program has no engine to open %s with; use cmd/pollkeeper, or --address", t.StateDir)
	}
	options := c.Engine
	options.Dir, options.SearchAttributes = t.StateDir, wire.SearchAttributes[:]
	if options.Warn == nil {
		options.Warn = func(message string) { c.Progress.Notef("warning: %s", message) }
	}
	engine, err := c.StartEngine(ctx, options)
	if errors.Is(err, statedir.ErrOwned) {
		return nil, fmt.Errorf(`%w, so no more work can start there; use "attach", another directory, or "pollkeeper dev" for several runs`, err)
	}
	if err != nil {
		return nil, err
	}
	stop := func() {
		if err := engine.Stop(); err != nil {
			c.Progress.Notef("warning: stopping the engine: %v", err)
		}
	}
	s, err := c.dial(ctx, t, client.Options{HostPort: engine.Address()})
	if err != nil {
		stop()
		return nil, err
	}
	s.OwnsEngine, s.cleanups = true, slices.Insert(s.cleanups, 0, stop)
	return s, nil
}

func (c Connector) dial(ctx context.Context, t Target, options client.Options) (*Session, error) {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	options.Logger = log.NewStructuredLogger(cmp.Or(c.Engine.Logger, slog.New(slog.DiscardHandler)))
	options.MetricsHandler = c.Metrics
	if host, _, _ := net.SplitHostPort(options.HostPort); host == "localhost" || net.ParseIP(host).IsLoopback() {
		options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{} // On loopback, gzip only costs CPU.
	}
	if options.DataConverter == nil {
		options.DataConverter = withoutCodec(t)
	}
	temporal, err := client.DialContext(ctx, options)
	if err != nil && t.External != nil && t.chosenBy == "" && !isDenied(err) && !isUntrusted(err) {
		return nil, fmt.Errorf(`no Temporal at %s: start one with "pollkeeper dev", or name one with --address or --state (%w)`, options.HostPort, err)
	}
	if err != nil {
		return nil, t.explain(t.String(), err)
	}
	runs := pollkeeper.NewClient(temporal, pollkeeper.ClientOptions{TaskQueue: t.TaskQueue, DataConverter: options.DataConverter})
	return &Session{Client: runs, Target: t, temporal: temporal, progress: c.Progress, cleanups: []func(){temporal.Close}}, nil
}
