package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/bench/internal/rig"
	"github.com/pollkeeper/pollkeeper/internal/engine/statedir"
	_ "github.com/pollkeeper/pollkeeper/internal/store/database/drivers"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	taskQueue        = "backfill" // not the queue of the worker inside pollkeeper dev
	sinkName         = "archive"
	postgresVariable = "POLLKEEPER_TEST_POSTGRES" // scripts/with-postgres sets it
)

// serve is the worker's process.
func serve(address, dir, store, profile string) (err error) {
	if profile != "" {
		stop, failed := rig.Profile(profile)
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	temporal, err := rig.Dial(address)
	if err != nil {
		return err
	}
	defer temporal.Close()
	config := pollkeeper.Config{Sinks: map[string]activities.Sink{sinkName: {File: filepath.Join(dir, "events.ndjson")}}}
	switch store {
	case "sqlite":
		config.Store.SQLite = filepath.Join(dir, "store.db")
	case "postgres":
		config.Store.Postgres = &activities.Secret{Env: postgresVariable}
	}
	w := worker.New(temporal, taskQueue, worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(config)}})
	return w.Run(worker.InterruptCh())
}

// setup is an engine on disk, a worker and a client.
type setup struct {
	engine, worker *exec.Cmd
	temporal       client.Client
	client         *pollkeeper.Client
}

// withSetup calls use once the worker is polling. It returns with both processes ended, so that their usage can be read.
func (b bench) withSetup(ctx context.Context, use func(setup) error) (r setup, err error) {
	var address string
	if r.engine, address, err = rig.StartEngine(b.binary, "--state", b.path("state")); err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, rig.Stop(r.engine)) }()
	if err := rig.Await(ctx, "the engine", func() (up bool, err error) {
		_, up, err = statedir.Owner(ctx, b.path("state"))
		return up, err
	}); err != nil {
		return r, err
	}
	if r.temporal, err = rig.Dial(address); err != nil {
		return r, err
	}
	defer r.temporal.Close()
	r.client = pollkeeper.NewClient(r.temporal, pollkeeper.ClientOptions{TaskQueue: taskQueue})

	r.worker = rig.Self("worker", address, b.dir, b.store, b.profile)
	if err := r.worker.Start(); err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, rig.Stop(r.worker)) }()
	if err := rig.Await(ctx, "the worker", func() (bool, error) { return r.client.HasWorker(ctx) }); err != nil {
		return r, err
	}
	return r, use(r)
}

// run runs a watch, and requires it to end for that reason with that many events delivered.
func (r setup) run(ctx context.Context, watch spec.Watch, options pollkeeper.StartOptions, reason spec.Reason, events int) (spec.Receipt, error) {
	if _, err := r.client.Start(ctx, watch, options); err != nil {
		return spec.Receipt{}, err
	}
	receipt, err := r.client.Result(ctx, watch.ID)
	if err == nil && (receipt.Reason != reason || receipt.Feed.Delivered != events) {
		err = fmt.Errorf("want %d events and the reason %s, got: %s", events, reason, receipt.Message)
	}
	return receipt, err
}

func cpuOf(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// peakMiB is an ended process's greatest resident size.
func peakMiB(cmd *exec.Cmd) int64 {
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" { // bytes there, KiB elsewhere
		return peak >> 20
	}
	return peak >> 10
}
