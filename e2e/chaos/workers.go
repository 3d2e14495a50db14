package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"go.temporal.io/api/enums/v1"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/e2e/chaos/world"
)

const (
	workerVariable = "CHAOS_WORKER"
	sharedOrigins  = 4 // how many keep their limits in the store
)

func (r *rig) workerBinary(ctx context.Context, o options) (string, error) {
	if o.binary != "" {
		return o.binary, nil
	}
	binary := filepath.Join(r.dir, "worker")
	if output, err := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", binary, "github.com/pollkeeper/pollkeeper/worker").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the worker: %w\n%s", err, output)
	}
	return binary, nil
}

// setUpWorkers starts them with the program from, if there is one, and else with binary.
func (r *rig) setUpWorkers(ctx context.Context, binary, from, address string) error {
	config, err := r.workerConfig()
	if err != nil {
		return err
	}
	r.current, err = r.workerCommand(binary, address, "worker.json", config)
	first := r.current
	if err == nil && from != "" {
		first, err = r.workerCommand(from, address, "release1.json", r.release1Config())
	}
	if err != nil {
		return err
	}
	for n := range r.workers {
		name := fmt.Sprint("worker-", n+1)
		r.workers[n] = process{name: name, dir: r.dir, env: []string{workerVariable + "=" + name, storeVariable + "=" + r.store.url}, args: first}
	}
	return r.startWorkers(ctx)
}

func (r *rig) release1Config() activities.Config {
	config := activities.Config{Sinks: map[string]activities.Sink{}, Credentials: map[string]activities.Credential{world.Credential: {
		Origins: r.world.Origins(), Header: &activities.HeaderCredential{Name: world.WorkerHeader, Secret: activities.Secret{Env: workerVariable}},
	}}}
	for _, watch := range r.world.Watches {
		config.Sinks[watch.ID()] = activities.Sink{File: r.sinkPath(watch)}
	}
	return config
}

func (r *rig) workerConfig() (activities.Config, error) {
	config := r.release1Config()
	credential := config.Credentials[world.Credential]
	credential.Methods = []string{"GET", "POST", "DELETE"}
	config.Credentials[world.Credential] = credential
	if config.Store = r.store.config; config.Store != (activities.Store{}) {
		config.Origins = map[string]activities.Origin{}
		for _, origin := range r.world.Origins()[:sharedOrigins] {
			config.Origins[origin] = activities.Origin{Shared: true}
		}
	}
	self, err := os.Executable()
	config.Checks = map[string]activities.Check{world.Check: {Command: []string{self, checkCommand}}}
	return config, err
}

// workerCommand writes the config to a file of that name.
func (r *rig) workerCommand(program, address, name string, config activities.Config) ([]string, error) {
	found, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	if found, err = filepath.Abs(found); err != nil {
		return nil, err
	}
	data, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(r.dir, name)
	return []string{found, "worker", "--address", address, "--config", path}, os.WriteFile(path, data, 0o600)
}

// identityOf returns how the worker's name in Temporal begins.
func identityOf(worker *process) string { return fmt.Sprint(worker.command.Process.Pid, "@") }

func (r *rig) startWorkers(ctx context.Context) error {
	return errors.Join(r.startWorker(ctx, &r.workers[0]), r.startWorker(ctx, &r.workers[1]))
}

// startWorker returns once the worker polls for activities. No outage may come sooner: a worker that finds no server at its start exits.
func (r *rig) startWorker(ctx context.Context, worker *process) error {
	if err := worker.start(); err != nil {
		return err
	}
	identity := identityOf(worker)
	return r.until(ctx, "start "+worker.name, func(ctx context.Context) error {
		queue, err := r.temporal.DescribeTaskQueue(ctx, pollkeeper.DefaultTaskQueue, enums.TASK_QUEUE_TYPE_ACTIVITY)
		for _, poller := range queue.GetPollers() {
			if strings.HasPrefix(poller.GetIdentity(), identity) {
				return nil
			}
		}
		return errors.Join(errors.New("it does not poll yet"), err)
	})
}

func (r *rig) killWorkers(ctx context.Context) error {
	return errors.Join(r.workers[0].end(ctx, syscall.SIGKILL), r.workers[1].end(ctx, syscall.SIGKILL))
}
