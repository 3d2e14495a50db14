package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/e2e/chaos/world"
)

// rig is the processes under test, and the clients that reach them.
type rig struct {
	dir           string
	world         *world.World
	counts        judge.Tally
	freezes       []judge.Freeze
	log           *log.Logger
	postgres      postgres // Temporal's
	storePostgres postgres
	store         store
	server        process
	workers       [2]process
	current       []string // the command of a worker under test
	replaced      []string // how the identities of the workers that a roll replaced begin
	temporal      client.Client
	client        *pollkeeper.Client
}

func (r *rig) start(ctx context.Context, o options) error {
	binary, err := r.workerBinary(ctx, o)
	if err != nil {
		return err
	}
	ports, err := freePorts(6)
	if err != nil {
		return err
	}
	l := layout{Frontend: ports[0], History: ports[1], Matching: ports[2], Worker: ports[3], Dir: filepath.Join(r.dir, "state")}
	if o.postgres {
		l.Postgres = ports[4]
		if err := r.setUpTemporalPostgres(ctx, o.postgresBin, l.Postgres); err != nil {
			return err
		}
	}
	if err := r.setUpStore(ctx, o, ports[5]); err != nil {
		return err
	}
	if err := r.setUpServer(ctx, l); err != nil {
		return err
	}
	return r.setUpWorkers(ctx, binary, o.from, loopback(l.Frontend))
}

func (r *rig) setUpServer(ctx context.Context, l layout) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	argument, err := json.Marshal(l)
	if err != nil {
		return err
	}
	r.server = process{name: "server", dir: r.dir, args: []string{self, serverCommand, string(argument)}}
	r.temporal, err = client.NewLazyClient(client.Options{HostPort: loopback(l.Frontend), Logger: sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	if err != nil {
		return err
	}
	r.client = pollkeeper.NewClient(r.temporal, pollkeeper.ClientOptions{})
	return r.startServer(ctx)
}

// startServer returns once a call has passed through the namespace and a history shard.
func (r *rig) startServer(ctx context.Context) error {
	if err := r.server.start(); err != nil {
		return err
	}
	return r.until(ctx, "reach the server", func(ctx context.Context) error {
		_, err := r.temporal.DescribeWorkflowExecution(ctx, "probe", "")
		if errors.As(err, new(*serviceerror.NotFound)) {
			return nil
		}
		if errors.As(err, new(*serviceerror.NamespaceNotFound)) {
			_, refusal := r.temporal.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
				Namespace: client.DefaultNamespace, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
			})
			return errors.Join(err, refusal)
		}
		return err
	})
}

func (r *rig) sinkPath(watch *world.Target) string { return filepath.Join(r.dir, watch.ID()+".ndjson") }

// stop returns once every child is gone.
func (r *rig) stop() error {
	if r.temporal != nil {
		r.temporal.Close()
	}
	ctx := context.Background()
	// SIGINT is Postgres's fast shutdown, which ends its own children too.
	return errors.Join(r.killWorkers(ctx), r.server.end(ctx, syscall.SIGKILL), r.postgres.end(ctx, syscall.SIGINT), r.storePostgres.end(ctx, syscall.SIGINT))
}

var errGaveUp = errors.New("gave up")

// until repeats a step until it works, a child process dies, or stepTimeout passes.
func (r *rig) until(ctx context.Context, what string, step func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	for {
		attempt, cancel := context.WithTimeout(limited, 10*time.Second)
		err := step(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if err := errors.Join(ctx.Err(), r.postgres.died(), r.storePostgres.died(), r.server.died(), r.workers[0].died(), r.workers[1].died()); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		if sleep(limited, 250*time.Millisecond) != nil && ctx.Err() == nil {
			return fmt.Errorf("%s: %w after %s: %w", what, errGaveUp, stepTimeout, err)
		}
	}
}
