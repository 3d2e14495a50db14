package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/bench/internal/rig"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	jobBudget    = 24 * time.Hour
	starters     = 16
	troubleLines = 5
	// backlogLimit is how long past the interval a loop may take to become steady, if it may never do so.
	backlogLimit = 30 * time.Second
	logEvery     = 15 * time.Second
)

// fleet is one loop's endpoints, engine and worker. The goroutine loop has no engine, client or proxy.
type fleet struct {
	options
	shape
	loop      string
	endpoints *endpoints
	worker    *exec.Cmd
	input     io.Writer // the worker's standard input
	monitor   string    // the address of the metrics of Pollkeeper's worker

	engine   *exec.Cmd
	proxy    *proxy
	temporal client.Client
	runs     *pollkeeper.Client

	cleanups []func()
}

func (b *bench) launch(ctx context.Context, loop string, s shape) (_ *fleet, err error) {
	f := &fleet{options: b.options, shape: s, loop: loop, endpoints: newEndpoints(s.feeds)}
	f.onClose(f.endpoints.Close)
	defer func() {
		if err != nil {
			f.close()
		}
	}()
	if loop != loopGoroutines {
		if err := f.startEngine(ctx, b.binary); err != nil {
			return nil, err
		}
	}
	return f, f.startWorker(ctx)
}

// startWorker starts a worker, which becomes the one that is measured.
func (f *fleet) startWorker(ctx context.Context) (err error) {
	var address string
	if f.engine != nil {
		address = f.proxy.Addr().String()
	}
	if f.monitor, err = rig.FreeAddress(); err != nil {
		return err
	}
	worker := rig.Self("worker", f.loop, address, f.monitor, f.profile)
	if f.loop == loopPollkeeper && f.profile == "" {
		worker = exec.Command(f.binary, workerArgs(address, f.monitor)...)
	}
	// The worker gets an almost empty environment, so that no Temporal profile, proxy or Go tuning affects it.
	worker.Env, worker.Stderr = []string{"TEMPORAL_CONFIG_FILE=" + os.DevNull}, nil
	output, err := worker.StderrPipe()
	if err != nil {
		return err
	}
	go showTrouble(f.loop, output)
	if f.input, err = worker.StdinPipe(); err != nil {
		return err
	}
	if err := worker.Start(); err != nil {
		return err
	}
	f.worker = worker
	f.onClose(func() { kill(worker) })
	return rig.Await(ctx, "the worker", func() (bool, error) { return f.workerIsReady(ctx) })
}

func (f *fleet) workerIsReady(ctx context.Context) (bool, error) {
	switch f.loop {
	case loopGoroutines:
		return true, nil
	case loopPollkeeper: // the task queue would also show an earlier worker
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+f.monitor+"/readyz", nil)
		if err != nil {
			return false, err
		}
		reply, err := http.DefaultClient.Do(request)
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK, nil
	}
	return f.runs.HasWorker(ctx)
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

// grow starts the jobs, spread over one interval, and reports whether nearly all became steady in time.
func (f *fleet) grow(ctx context.Context) (steady bool, err error) {
	began := time.Now()
	group, starting := errgroup.WithContext(ctx)
	group.SetLimit(starters)
	for i := 0; i < f.size && times.Sleep(starting, f.every*time.Duration(i)/time.Duration(f.size)-time.Since(began)) == nil; i++ {
		j := job{Every: f.every}
		j.Number, j.URL = f.endpoints.add()
		group.Go(func() error { return despiteTimeouts(starting, func() error { return f.start(starting, j) }) })
	}
	if err := group.Wait(); err != nil {
		return false, fmt.Errorf("start a job: %w", err)
	}
	log.Printf("%s: %d started in %.0f s", f.loop, f.size, time.Since(began).Seconds())
	limit := f.warmUp
	if f.loop != loopPollkeeper { // one that is overloaded never catches up
		limit = min(limit, f.every+backlogLimit)
	}
	return f.awaitSteady(ctx, f.size-f.size/100, limit)
}

// awaitSteady reports whether that many jobs became steady within the limit. It then lets the rest, and the engine's timers, follow.
func (f *fleet) awaitSteady(ctx context.Context, want int, limit time.Duration) (bool, error) {
	for began, logged := time.Now(), time.Now(); time.Since(began) < limit; {
		steady, err := f.steady(ctx)
		if err != nil {
			return false, err
		}
		if steady >= want {
			return true, times.Sleep(ctx, f.settle)
		}
		if time.Since(logged) >= logEvery {
			logged = time.Now()
			log.Printf("%s: %d of %d are steady", f.loop, steady, f.size)
		}
		if err := times.Sleep(ctx, max(time.Second, time.Duration(f.size)*3*time.Millisecond)); err != nil {
			return false, err
		}
	}
	return false, nil
}

// steady counts Pollkeeper's runs that are in shifts, or another loop's jobs that have polled.
func (f *fleet) steady(ctx context.Context) (int, error) {
	if f.loop == loopPollkeeper {
		return f.shifts(ctx)
	}
	return len(slices.DeleteFunc(f.endpoints.polls(), func(polls int) bool { return polls == 0 })), nil
}

// despiteTimeouts repeats a call, a few times at most, while the engine is too busy to answer it.
func despiteTimeouts(ctx context.Context, call func() error) error {
	err := call()
	for left := 5; left > 0 && timedOut(err) && ctx.Err() == nil; left-- {
		err = call()
	}
	return err
}

func (f *fleet) start(ctx context.Context, j job) (err error) {
	switch f.loop {
	case loopGoroutines:
		return json.NewEncoder(f.input).Encode(j)
	case loopPollkeeper:
		_, err = f.runs.Start(ctx, f.specOf(j), pollkeeper.StartOptions{})
	default:
		_, err = f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: runID(j.Number), TaskQueue: taskQueue}, f.loop, j)
	}
	return err
}

// specOf returns Pollkeeper's spec for a job. A watch starts now, so that it has no events waiting.
func (s shape) specOf(j job) spec.Spec {
	meta := spec.Meta{ID: runID(j.Number)}
	if s.feeds {
		return spec.Watch{Meta: meta, Endpoint: spec.Endpoint{URL: j.URL}, Items: ".items", Updated: ".updated_at", Start: spec.StartNow}
	}
	return spec.Wait{
		Meta:     meta,
		Endpoint: spec.Endpoint{URL: j.URL, Poll: spec.Poll{Every: spec.Duration(j.Every)}, Budget: spec.Budget{Time: spec.Duration(jobBudget)}},
		State:    ".status",
		Success:  []string{stateDone},
	}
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
