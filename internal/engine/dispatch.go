package engine

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/server/api/matchingservice/v1"
	"go.temporal.io/server/client"
	"go.temporal.io/server/client/matching"
	"go.temporal.io/server/common"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/testing/testhooks"
	"google.golang.org/grpc"
)

// stoppableClients gives the services a [stoppableMatching] in place of their own client.
type stoppableClients struct{ stopping context.Context }

func (p stoppableClients) NewFactory(rpc common.RPCFactory, monitor membership.Monitor, handler metrics.Handler,
	config *dynamicconfig.Collection, hooks testhooks.TestHooks, shards int32, logger, throttled log.Logger,
) client.Factory {
	return stoppableFactory{client.NewFactoryProvider().NewFactory(rpc, monitor, handler, config, hooks, shards, logger, throttled), p.stopping}
}

type stoppableFactory struct {
	client.Factory
	stopping context.Context
}

func (f stoppableFactory) NewMatchingClientWithTimeout(names client.NamespaceIDToNameFunc, timeout, longPoll time.Duration) (matchingservice.MatchingServiceClient, error) {
	made, err := f.Factory.NewMatchingClientWithTimeout(names, timeout, longPoll)
	if err != nil {
		return nil, err
	}
	whole, ok := made.(matchingClient)
	if !ok {
		return nil, fmt.Errorf("the matching client %T lacks Route or Stop", made)
	}
	return stoppableMatching{whole, f.stopping}, nil
}

// matchingClient includes the methods that the server looks for by type assertion.
type matchingClient interface {
	matchingservice.MatchingServiceClient
	matching.RoutingClient
	Stop()
}

// stoppableMatching ends a command to a worker when the engine stops. Otherwise the history service
// would wait 10 seconds for a dead worker to take it. Nothing is lost, as the task stays queued.
type stoppableMatching struct {
	matchingClient
	stopping context.Context
}

func (m stoppableMatching) DispatchNexusTask(ctx context.Context, request *matchingservice.DispatchNexusTaskRequest, options ...grpc.CallOption) (*matchingservice.DispatchNexusTaskResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.stopping, cancel)()
	return m.matchingClient.DispatchNexusTask(ctx, request, options...)
}
