package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"

	"github.com/pollkeeper/pollkeeper/internal/engine"
)

// serverCommand makes this program the Temporal server, so that the server is linked only once.
const serverCommand = "server"

func isServer() bool { return len(os.Args) == 3 && os.Args[1] == serverCommand }

// layout has the server's ports and directory. It is passed to the server's process as JSON.
type layout struct {
	Frontend, History, Matching, Worker int
	Postgres                            int // 0 for SQLite
	Dir                                 string
}

// serve runs the server until ctx ends.
func serve(ctx context.Context, argument string) error {
	var l layout
	if err := json.Unmarshal([]byte(argument), &l); err != nil {
		return fmt.Errorf("the server's layout: %w", err)
	}
	start := startOnSQLite
	if l.Postgres != 0 {
		start = startOnPostgres
	}
	server, err := start(ctx, l)
	if err != nil {
		return err
	}
	<-ctx.Done()
	return server.Stop()
}

type stopper interface{ Stop() error }

func startOnSQLite(ctx context.Context, l layout) (stopper, error) {
	// Calls are answered a moment before Start returns, so a stop must not abort it.
	return engine.Start(context.WithoutCancel(ctx), engine.Options{Dir: l.Dir, Address: loopback(l.Frontend), Logger: slog.Default()})
}

// startOnPostgres runs all four services with Temporal's default dynamic config.
func startOnPostgres(_ context.Context, l layout) (stopper, error) {
	services, hosts := map[string]config.Service{}, map[primitives.ServiceName]static.Hosts{}
	for name, port := range map[primitives.ServiceName]int{
		primitives.FrontendService: l.Frontend, primitives.HistoryService: l.History,
		primitives.MatchingService: l.Matching, primitives.WorkerService: l.Worker,
	} {
		services[string(name)] = config.Service{RPC: config.RPC{BindOnIP: localhost, GRPCPort: port}}
		hosts[name] = static.SingleLocalHost(loopback(port))
	}
	server, err := temporal.NewServer(
		temporal.WithConfig(clusterConfig(l, services)),
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		// The version check would contact Temporal's servers.
		temporal.WithDynamicConfigClient(dynamicconfig.StaticClient{dynamicconfig.EnableServerVersionCheck.Key(): false}),
		temporal.WithLogger(log.NewZapLogger(log.BuildZapLogger(log.Config{Level: "error"}))),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return authorization.NewNoopClaimMapper() }),
	)
	if err != nil {
		return nil, err
	}
	return server, server.Start()
}

func clusterConfig(l layout, services map[string]config.Service) *config.Config {
	const name = "active"
	return &config.Config{
		Services:     services,
		PublicClient: config.PublicClient{HostPort: loopback(l.Frontend)},
		Persistence: config.Persistence{
			DefaultStore: mainStore, VisibilityStore: visibilityStore, NumHistoryShards: 4,
			DataStores: map[string]config.DataStore{
				mainStore:       {SQL: database(l.Postgres, mainStore)},
				visibilityStore: {SQL: database(l.Postgres, visibilityStore)},
			},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10, MasterClusterName: name, CurrentClusterName: name,
			ClusterInformation: map[string]cluster.ClusterInformation{
				name: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: loopback(l.Frontend)},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
	}
}
