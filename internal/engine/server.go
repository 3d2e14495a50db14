package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
	"google.golang.org/grpc"
)

const bindAttempts = 5

type server struct {
	temporal       temporal.Server
	address        string
	stopping       context.Context
	beginStop      context.CancelFunc
	workerCommands bool
}

// startServer tries new ports if another process takes one first.
func startServer(db store, frontend netip.AddrPort, logger *slog.Logger, disk *diskMonitor, workerCommands bool) (*server, error) {
	for attempt := 1; ; attempt++ {
		hosts, err := claimEndpoints(frontend)
		if err != nil {
			return nil, err
		}
		s := &server{address: hosts.frontend.String(), workerCommands: workerCommands}
		s.stopping, s.beginStop = context.WithCancel(context.Background())
		err = s.build(db, hosts, serverLogger{s.stopping, cmp.Or(logger, slog.New(slog.DiscardHandler)), disk})
		if errors.As(err, new(fatalError)) && attempt < bindAttempts {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("set up the engine: %w", err)
		}
		if err := s.temporal.Start(); err != nil {
			return nil, errors.Join(fmt.Errorf("start the engine: %w", err), s.stop())
		}
		return s, nil
	}
}

// build also binds the ports. Temporal reports a failure to do so only by
// logging it as fatal, which our logger turns into a panic.
func (s *server) build(db store, hosts endpoints, logger serverLogger) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fatalError:
			err = cause
		default:
			panic(cause)
		}
	}()
	s.temporal, err = temporal.NewServer(
		temporal.WithConfig(serverConfig(db, hosts)),
		temporal.ForServices([]string{string(primitives.FrontendService), string(primitives.HistoryService), string(primitives.MatchingService)}),
		temporal.WithStaticHosts(hosts.static()),
		temporal.WithDynamicConfigClient(dynamicConfig(s.workerCommands)),
		temporal.WithLogger(logger),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return authorization.NewNoopClaimMapper() }),
		temporal.WithChainedFrontendGrpcInterceptors(s.endCallOnStop),
		temporal.WithClientFactoryProvider(stoppableClients{s.stopping}),
	)
	return err
}

func (s *server) stop() error {
	s.beginStop()
	return s.temporal.Stop()
}

// endCallOnStop cancels long polls on a stop, or each service would wait a second or two
// for them. Clients retry Unavailable, so they carry on after a restart.
func (s *server) endCallOnStop(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.stopping, cancel)()
	response, err := handler(ctx, request)
	if err != nil && s.stopping.Err() != nil {
		return nil, serviceerror.NewUnavailable("the engine is stopping")
	}
	return response, err
}
