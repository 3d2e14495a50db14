package engine

import (
	"fmt"
	"net/netip"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	dc "go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/primitives"
)

const (
	clusterName = "active"
	storeName   = "sqlite"
)

// endpoints are where the services listen. Temporal's own worker service is not
// run: its scanners and system workflows cost CPU, and we use none of them.
type endpoints struct {
	frontend, history, matching netip.AddrPort
	http                        netip.AddrPort // It is the zero value if the HTTP API is off.
}

func claimEndpoints(wanted addresses) (hosts endpoints, err error) {
	frontend := wanted.frontend
	if hosts.frontend, err = claim(frontend); err != nil {
		return hosts, fmt.Errorf("engine address %s: %w", frontend, err)
	}
	if wanted.http.IsValid() {
		if hosts.http, err = claim(wanted.http); err != nil {
			return hosts, fmt.Errorf("HTTP API address %s: %w", wanted.http, err)
		}
	}
	for _, internal := range []*netip.AddrPort{&hosts.history, &hosts.matching} {
		if *internal, err = claim(netip.AddrPortFrom(frontend.Addr(), 0)); err != nil {
			return hosts, fmt.Errorf("find a free port for the engine: %w", err)
		}
	}
	return hosts, nil
}

func (e endpoints) byService() map[primitives.ServiceName]netip.AddrPort {
	return map[primitives.ServiceName]netip.AddrPort{
		primitives.FrontendService: e.frontend,
		primitives.HistoryService:  e.history,
		primitives.MatchingService: e.matching,
	}
}

// static lists the services' addresses. Temporal's own discovery would look for the old ports after a crash.
func (e endpoints) static() map[primitives.ServiceName]static.Hosts {
	hosts := map[primitives.ServiceName]static.Hosts{
		// The server requires this entry, but never dials it.
		primitives.WorkerService: static.SingleLocalHost(anyLoopbackPort),
	}
	for name, address := range e.byService() {
		hosts[name] = static.SingleLocalHost(address.String())
	}
	return hosts
}

func serverConfig(db store, hosts endpoints) *config.Config {
	services := map[string]config.Service{}
	for name, address := range hosts.byService() {
		rpc := config.RPC{BindOnIP: address.Addr().String(), GRPCPort: int(address.Port())}
		if name == primitives.FrontendService {
			rpc.HTTPPort = int(hosts.http.Port())
		}
		services[string(name)] = config.Service{RPC: rpc}
	}
	return &config.Config{
		Services:     services,
		PublicClient: config.PublicClient{HostPort: hosts.frontend.String()},
		Persistence: config.Persistence{
			DefaultStore:     storeName,
			VisibilityStore:  storeName,
			NumHistoryShards: 1,
			DataStores:       map[string]config.DataStore{storeName: {SQL: db.sql}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: hosts.frontend.String()},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
	}
}

func dynamicConfig(hosts endpoints, workerCommands bool) dc.StaticClient {
	// The engine has one tenant, so the machine is the only limit that helps.
	const unlimited = 1_000_000
	const queueReadsPerSecond = 200
	return dc.StaticClient{
		// A cancel reaches a running activity at once, not at its next heartbeat.
		dc.WorkerCommandsEnabled.Key():             workerCommands,
		dc.EnableCancelActivityWorkerCommand.Key(): workerCommands,

		// By default a timer, and a workflow's next run, can be a second late.
		dc.TimerProcessorMaxTimeShift.Key():     10 * time.Millisecond,
		dc.WorkflowIdReuseMinimalInterval.Key(): time.Duration(0),
		dc.TimerProcessorMaxPollRPS.Key():       queueReadsPerSecond,
		dc.TransferProcessorMaxPollRPS.Key():    queueReadsPerSecond,

		// SQLite has one connection. By default 512 slow visibility writes queue for
		// it, and after a burst of starts the heartbeats behind them time out.
		dc.VisibilityProcessorSchedulerWorkerCount.Key(): 1,

		// A worker cannot even refuse an update over 2 MiB, or 4 MiB of them together, so the server must.
		dc.WorkflowExecutionMaxInFlightUpdatePayloads.Key(): 2<<20 - 8<<10,

		// By default a task that has failed for an hour, as on a full disk, is set aside
		// for an operator, and its run never goes on.
		dc.HistoryTaskDLQUnexpectedErrorAttempts.Key(): unlimited,

		dc.MatchingNumTaskqueueReadPartitions.Key():  1,
		dc.MatchingNumTaskqueueWritePartitions.Key(): 1,

		dc.FrontendRPS.Key():                                         unlimited,
		dc.FrontendMaxNamespaceRPSPerInstance.Key():                  unlimited,
		dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key():        unlimited,
		dc.FrontendMaxConcurrentLongRunningRequestsPerInstance.Key(): unlimited,
		dc.FrontendPersistenceMaxQPS.Key():                           unlimited,
		dc.HistoryRPS.Key():                                          unlimited,
		dc.HistoryPersistenceMaxQPS.Key():                            unlimited,
		dc.MatchingRPS.Key():                                         unlimited,
		dc.MatchingPersistenceMaxQPS.Key():                           unlimited,

		// These need the worker service. With them off, history closes children
		// itself, and a schedule or batch is refused rather than never run.
		dc.EnableParentClosePolicyWorker.Key(): false,
		dc.FrontendEnableSchedules.Key():       false,
		dc.FrontendEnableBatcher.Key():         false,

		dc.FrontendHTTPAllowedHosts.Key(): httpHosts(hosts.http),

		// The check would contact Temporal's servers.
		dc.EnableServerVersionCheck.Key(): false,
	}
}
