package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
	"google.golang.org/grpc"
)

const bindAttempts = 5

// startServer starts Temporal's services. It tries new ports if another process takes one first.
func (e *Engine) startServer(db store, wanted addresses, out *slog.Logger) error {
	var beginStop context.CancelFunc
	e.stopping, beginStop = context.WithCancel(context.Background())
	defer e.onStop(func() error { beginStop(); return nil }) // It is added last, so that it runs before the server's Stop.
	e.logger = serverLogger{e.stopping, cmp.Or(out, slog.New(slog.DiscardHandler)), e.disk}
	for attempt := 1; ; attempt++ {
		hosts, err := claimEndpoints(wanted)
		if err != nil {
			return err
		}
		server, err := e.newServer(db, hosts, e.logger)
		if errors.As(err, new(fatalError)) && attempt < bindAttempts {
			continue
		}
		if err != nil {
			return fmt.Errorf("set up the engine: %w", err)
		}
		e.address = hosts.frontend.String()
		e.onStop(server.Stop)
		if err := server.Start(); err != nil {
			return fmt.Errorf("start the engine: %w", err)
		}
		return nil
	}
}

// newServer also binds the ports. Temporal reports a failure to do so only by
// logging it as fatal, which our logger turns into a panic.
func (e *Engine) newServer(db store, hosts endpoints, logger serverLogger) (_ temporal.Server, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fatalError:
			err = cause
		default:
			panic(cause)
		}
	}()
	// Temporal would take this variable to mean its own internal spans, and refuses values that suit the worker.
	defer hideVariable("OTEL_TRACES_EXPORTER")()
	return temporal.NewServer(
		temporal.WithConfig(serverConfig(db, hosts)),
		temporal.ForServices([]string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}),
		temporal.WithStaticHosts(hosts.static()),
		temporal.WithDynamicConfigClient(dynamicConfig(hosts, e.workerCommands)),
		temporal.WithLogger(logger),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return authorization.NewNoopClaimMapper() }),
		temporal.WithChainedFrontendGrpcInterceptors(refuseWebPages, e.endCallOnStop),
		temporal.WithClientFactoryProvider(stoppableClients{e.stopping}),
	)
}

// hideVariable unsets an environment variable until restore is called.
func hideVariable(name string) (restore func()) {
	value, set := os.LookupEnv(name)
	if !set {
		return func() {}
	}
	_ = os.Unsetenv(name) // Neither call fails for a variable that was set.
	return func() { _ = os.Setenv(name, value) }
}

// endCallOnStop cancels long polls on a stop, or each service would wait a second or two
// for them. Clients retry Unavailable, so they carry on after a restart.
func (e *Engine) endCallOnStop(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.stopping, cancel)()
	response, err := handler(ctx, request)
	if err != nil && e.stopping.Err() != nil {
		return nil, serviceerror.NewUnavailable("the engine is stopping")
	}
	return response, err
}
