package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"syscall"

	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/bench/internal/rig"
	"github.com/pollkeeper/pollkeeper/internal/cli"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
)

const (
	taskQueue = "fleet" // not the queue of the worker inside pollkeeper dev
	// These are high enough that the plain loops never wait for a slot, and keep the engine busy.
	plainSlots, plainPollers = 100_000, 8
	// profileSignal starts a worker's profile, and then ends it.
	profileSignal = syscall.SIGUSR1
)

func workerArgs(address, monitor string) []string {
	return []string{"worker", "--address", address, "--task-queue", taskQueue, "--listen", monitor}
}

// serve is the worker's process. Pollkeeper's worker runs here only when it is profiled; otherwise the real binary runs.
func serve(ctx context.Context, loop, address, monitor, profile string) error {
	if profile != "" {
		signals := make(chan os.Signal, 2)
		signal.Notify(signals, profileSignal)
		go func() { log.Fatal(profileBetween(signals, profile)) }()
	}
	switch loop {
	case loopPollkeeper:
		return fmt.Errorf("the worker exited with %d", cli.Run(ctx, workerArgs(address, monitor), cli.Program{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}))
	case loopGoroutines:
		return serveGoroutines(ctx)
	}
	temporal, err := rig.Dial(address)
	if err != nil {
		return err
	}
	defer temporal.Close()
	w := worker.New(temporal, taskQueue, worker.Options{
		MaxConcurrentActivityExecutionSize: plainSlots,
		MaxConcurrentActivityTaskPollers:   plainPollers,
		MaxConcurrentWorkflowTaskPollers:   plainPollers,
	})
	p := newPlain()
	w.RegisterWorkflowWithOptions(p.workflowOf(loop), workflow.RegisterOptions{Name: loop})
	w.RegisterActivity(p)
	return w.Run(worker.InterruptCh())
}

// serveGoroutines follows each job that it reads, and fetches the job's receipt URL when it is done.
func serveGoroutines(ctx context.Context) error {
	for p, jobs := newPlain(), json.NewDecoder(os.Stdin); ; {
		var j job
		if err := jobs.Decode(&j); err != nil {
			return err
		}
		go func() {
			err := p.follow(ctx, j, times.Sleep)
			if err == nil {
				_, err = p.Check(ctx, j.URL+"/receipt")
			}
			if err != nil {
				log.Print(err)
			}
		}()
	}
}

// profileBetween starts a profile at one signal and ends it at the next, over and over. It returns only on an error.
func profileBetween(signals <-chan os.Signal, path string) error {
	for {
		<-signals
		stop, err := rig.Profile(path)
		if err != nil {
			return err
		}
		<-signals
		if err := errors.Join(stop(), writeHeap(path+".heap")); err != nil {
			return err
		}
	}
}

func writeHeap(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	runtime.GC()
	return errors.Join(pprof.WriteHeapProfile(file), file.Close())
}
