package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/bench/internal/rig"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	jobBudget    = 24 * time.Hour
	starters     = 16
	troubleLines = 5
	// settling is a pause that lets the last job to become steady send its first heartbeat.
	settling = 2 * time.Second
)

// fleet is one loop's endpoints, engine and worker. The goroutine loop has no engine, client or proxy.
type fleet struct {
	loop      string
	every     time.Duration
	profiled  bool
	endpoints *endpoints
	worker    *exec.Cmd
	input     io.Writer // the worker's standard input

	engine   *exec.Cmd
	proxy    *proxy
	temporal client.Client
	runs     *pollkeeper.Client

	cleanups []func()
}

func (b *bench) launch(ctx context.Context, loop string, every time.Duration) (_ *fleet, err error) {
	f := &fleet{loop: loop, every: every, profiled: b.profile != "", endpoints: newEndpoints()}
	f.onClose(f.endpoints.Close)
	defer func() {
		if err != nil {
			f.close()
		}
	}()
	var address string
	if loop != loopGoroutines {
		if err := f.startEngine(ctx, b.binary); err != nil {
			return nil, err
		}
		address = f.proxy.Addr().String()
	}
	if f.worker = rig.Self("worker", loop, address, b.profile); loop == loopPollkeeper && !f.profiled {
		f.worker = exec.Command(b.binary, workerArgs(address)...)
	}
	// The worker gets an almost empty environment, so that no Temporal profile, proxy or Go tuning affects it.
	f.worker.Env, f.worker.Stderr = []string{"TEMPORAL_CONFIG_FILE=" + os.DevNull}, nil
	output, err := f.worker.StderrPipe()
	if err != nil {
		return nil, err
	}
	go showTrouble(loop, output)
	if f.input, err = f.worker.StdinPipe(); err != nil {
		return nil, err
	}
	if err := f.worker.Start(); err != nil {
		return nil, err
	}
	f.onClose(func() { kill(f.worker) })
	if f.engine == nil {
		return f, nil
	}
	return f, rig.Await(ctx, "the worker", func() (bool, error) { return f.runs.HasWorker(ctx) })
}

func (f *fleet) startEngine(ctx context.Context, binary string) error {
	engine, address, err := rig.StartEngine(binary)
	if err != nil {
		return err
	}
	f.engine = engine
	f.onClose(func() { kill(engine) })
	if err := rig.Await(ctx, "the engine", func() (bool, error) {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil, nil
	}); err != nil {
		return err
	}
	if err := rig.Await(ctx, "the engine", func() (bool, error) {
		f.temporal, err = rig.Dial(address)
		return err == nil, nil
	}); err != nil {
		return err
	}
	f.onClose(f.temporal.Close)
	f.runs = pollkeeper.NewClient(f.temporal, pollkeeper.ClientOptions{TaskQueue: taskQueue})
	if f.proxy, err = newProxy(address); err == nil {
		f.onClose(func() { _ = f.proxy.Close() })
	}
	return err
}

func (f *fleet) onClose(cleanup func()) { f.cleanups = append(f.cleanups, cleanup) }

func (f *fleet) close() {
	for _, cleanup := range slices.Backward(f.cleanups) {
		cleanup()
	}
}

// showTrouble reads a worker's log to its end, and repeats the first few lines that are not routine.
func showTrouble(loop string, output io.Reader) {
	for lines, left := bufio.NewScanner(output), troubleLines; left > 0 && lines.Scan(); {
		if line := lines.Text(); !strings.Contains(line, "level=INFO") && !strings.Contains(line, "Using Temporal") {
			log.Printf("%s's worker: %s", loop, line)
			left--
		}
	}
	_, _ = io.Copy(io.Discard, output)
}

// kill ends a process at once, since none has anything to keep. It may have ended already.
func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func runID(number int) string { return fmt.Sprintf("job-%d", number) }

// grow starts jobs, spread over one interval, and reports whether all became steady within the limit.
func (f *fleet) grow(ctx context.Context, size int, limit time.Duration) (steady bool, err error) {
	if limit <= 0 {
		return false, nil
	}
	began, added := time.Now(), size-len(f.endpoints.polls())
	group, starting := errgroup.WithContext(ctx)
	group.SetLimit(starters)
	for i := 0; i < added && rig.Sleep(starting, f.every*time.Duration(i)/time.Duration(added)-time.Since(began)) == nil; i++ {
		j := job{Every: f.every}
		j.Number, j.URL = f.endpoints.add()
		group.Go(func() error { return f.start(starting, j) })
	}
	if err := group.Wait(); err != nil {
		return false, fmt.Errorf("start a job: %w", err)
	}
	for ctx.Err() == nil && slices.Min(f.endpoints.polls()) < f.pollsToSteady() {
		if time.Since(began) > limit {
			return false, nil
		}
		_ = rig.Sleep(ctx, 100*time.Millisecond)
	}
	return true, rig.Sleep(ctx, settling)
}

// pollsToSteady returns how many polls a job makes before its loop reaches a steady state.
func (f *fleet) pollsToSteady() int {
	switch {
	case f.every > time.Second:
		return 1 // the first poll starts the first gap, and no loop behaves differently later
	case f.loop == loopPollkeeper:
		return 3 // one finds the state, one finds it unchanged, and then a shift begins
	}
	return 2
}

func (f *fleet) start(ctx context.Context, j job) (err error) {
	switch f.loop {
	case loopGoroutines:
		return json.NewEncoder(f.input).Encode(j)
	case loopPollkeeper:
		_, err = f.runs.Start(ctx, spec.Wait{
			Meta:     spec.Meta{ID: runID(j.Number)},
			Endpoint: spec.Endpoint{URL: j.URL, Poll: spec.Poll{Every: spec.Duration(j.Every)}, Budget: spec.Budget{Time: spec.Duration(jobBudget)}},
			State:    ".status",
			Success:  []string{stateDone},
		}, pollkeeper.StartOptions{})
	default:
		_, err = f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: runID(j.Number), TaskQueue: taskQueue}, f.loop, j)
	}
	return err
}

// awaitReceipt returns once a client has heard that the job succeeded.
func (f *fleet) awaitReceipt(ctx context.Context, number int) error {
	switch f.loop {
	case loopGoroutines:
		select {
		case <-f.endpoints.received(number):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	case loopPollkeeper:
		receipt, err := f.runs.Result(ctx, runID(number))
		if err == nil && receipt.Outcome != spec.Satisfied {
			return fmt.Errorf("%s: %s", runID(number), receipt.Message)
		}
		return err
	}
	return f.temporal.GetWorkflow(ctx, runID(number), "").Get(ctx, nil)
}
