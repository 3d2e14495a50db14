package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"strconv"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/engine/statedir"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	taskQueue    = "backfill" // not the queue of the worker inside pollkeeper dev
	sinkName     = "archive"
	startTimeout = time.Minute
)

// dial leaves gzip off, as the command does for an engine of its own.
func dial(address string) (client.Client, error) {
	errorsOnly := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})
	return client.Dial(client.Options{
		HostPort:          address,
		Logger:            log.NewStructuredLogger(slog.New(errorsOnly)),
		ConnectionOptions: client.ConnectionOptions{GrpcCompression: &client.GrpcCompressionNone{}},
	})
}

// serve is the worker's process.
func serve(ctx context.Context, address, sink, profile string) (err error) {
	if profile != "" {
		file, failed := os.Create(profile)
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	temporal, err := dial(address)
	if err != nil {
		return err
	}
	defer temporal.Close()
	config := pollkeeper.Config{Sinks: map[string]activities.Sink{sinkName: {File: sink}}}
	w := worker.New(temporal, taskQueue, worker.Options{Plugins: []worker.Plugin{pollkeeper.Plugin(config)}})
	if err := w.Start(); err != nil {
		return err
	}
	<-ctx.Done()
	w.Stop()
	return nil
}

// rig is an engine on disk, a worker and a client.
type rig struct {
	engine, worker *exec.Cmd
	temporal       client.Client
	client         *pollkeeper.Client
}

// withRig calls use once the worker is polling. It returns with both processes ended, so that their usage can be read.
func (b bench) withRig(ctx context.Context, profile string, use func(rig) error) (r rig, err error) {
	ports, err := freePorts(2)
	if err != nil {
		return r, err
	}
	r.engine = exec.Command(b.binary, "dev", "--state", b.path("state"), "--port", ports[0], "--ui-port", ports[1])
	if err := r.engine.Start(); err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, stop(r.engine)) }()
	var address string
	if err := await(ctx, "the engine", func() (up bool, err error) {
		address, up, err = statedir.Owner(ctx, b.path("state"))
		return up, err
	}); err != nil {
		return r, err
	}
	if r.temporal, err = dial(address); err != nil {
		return r, err
	}
	defer r.temporal.Close()
	r.client = pollkeeper.NewClient(r.temporal, pollkeeper.ClientOptions{TaskQueue: taskQueue})

	if r.worker, err = startSelf("worker", address, b.path("events.ndjson"), profile); err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, stop(r.worker)) }()
	if err := await(ctx, "the worker", func() (bool, error) { return r.client.HasWorker(ctx) }); err != nil {
		return r, err
	}
	return r, use(r)
}

// run runs a watch, and requires it to end for that reason with that many events delivered.
func (r rig) run(ctx context.Context, watch spec.Watch, reason spec.Reason, events int) error {
	if _, err := r.client.Start(ctx, watch, pollkeeper.StartOptions{}); err != nil {
		return err
	}
	receipt, err := r.client.Result(ctx, watch.ID)
	if err == nil && (receipt.Reason != reason || receipt.Feed.Delivered != events) {
		err = fmt.Errorf("want %d events and the reason %s, got: %s", events, reason, receipt.Message)
	}
	return err
}

func startSelf(args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	cmd.Stderr = os.Stderr
	return cmd, cmd.Start()
}

func stop(cmd *exec.Cmd) error {
	if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}

func await(ctx context.Context, what string, ready func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if up, err := ready(); up || err != nil {
			return err
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("%s did not start: %w", what, ctx.Err())
		}
	}
}

func freePorts(count int) (ports []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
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
