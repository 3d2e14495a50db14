package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/spec"
)

func readyWait(url string) spec.Wait {
	return spec.Wait{Endpoint: jobWait(url).Endpoint}
}

func TestAGroupWaitsForPortsAndAFile(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	s := newStage(t).withWorker(pollkeeper.Config{Files: []string{folder}})
	waits := map[string]spec.Wait{
		"grpc": readyWait("grpc://" + shared.address + "/temporal.api.workflowservice.v1.WorkflowService"),
		"tcp":  readyWait("tcp://" + shared.address),
		"file": readyWait("file://" + folder + "/ready"),
	}
	if postgres, err := url.Parse(os.Getenv("POLLKEEPER_TEST_POSTGRES")); err == nil && postgres.Host != "" {
		waits["postgres"] = readyWait("postgres://" + postgres.Host)
	}
	id := s.start(spec.Group{Waits: waits})
	s.until(id, func(status spec.Status) bool { return observed(status.Members["file"]) })
	require.NoError(t, os.WriteFile(filepath.Join(folder, "ready"), nil, 0o600))

	receipt := s.result(id)
	require.Equal(t, spec.Satisfied, receipt.Outcome, receipt.Message)
	assert.Equal(t, []string{"missing", "exists"}, statesOf(receipt.Members["file"].Transitions))
	assert.Equal(t, []string{"SERVING"}, statesOf(receipt.Members["grpc"].Transitions))

	requireEnding(t, s.result(s.start(readyWait("file://"+t.TempDir()))), spec.ObservationError, spec.ReasonRefused)
}

func TestAPortObeysItsOriginsRate(t *testing.T) {
	t.Parallel()
	wait := readyWait("redis://" + shared.address)
	wait.Budget.Time = spec.Duration(5 * time.Second)
	s := newStage(t).withWorker(pollkeeper.Config{Origins: map[string]activities.Origin{wait.URL: {Rate: "1/h"}}})
	receipt := s.result(s.start(wait))
	assert.Equal(t, spec.BudgetExhausted, receipt.Outcome, receipt.Message)
	assert.LessOrEqual(t, receipt.Spent.Requests, 1)
}

func TestGoneIsNotAnOutage(t *testing.T) {
	t.Parallel()
	api := newAPI(t, body("up"), code(503), code(202), code(410))
	s := newStage(t).withWorker(pollkeeper.Config{})
	wait := readyWait(api.url)
	wait.Gone = true
	requireEnding(t, s.result(s.start(wait)), spec.Satisfied, spec.ReasonGone)
	assert.Equal(t, 4, api.requests())
}

type stackArgs struct {
	Name string `json:"name"`
}

func TestAWaitPollsAFunctionAndKeepsItsArgsThroughUpdates(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	var done atomic.Bool
	s := newStage(t).withWorker(pollkeeper.Config{Checks: map[string]pollkeeper.Check{
		"stack": pollkeeper.CheckFunc(func(_ context.Context, args stackArgs) (map[string]string, error) {
			if calls.Add(1) == 1 {
				return nil, errors.New("throttled")
			}
			return map[string]string{"name": args.Name, "status": map[bool]string{true: "done", false: "creating"}[done.Load()]}, nil
		}),
	}})
	wait := jobWait("")
	wait.Check, wait.Args, wait.Output = "stack", spec.ArgsOf(stackArgs{"web"}), ".name"
	id := s.start(wait)
	s.until(id, observed)

	for _, patch := range []string{`{"check": "other"}`, `{"args": {"name": "db"}}`, `{"check": "stack", "args": null}`} {
		_, err := s.Patch(s.ctx, id, json.RawMessage(patch))
		require.ErrorContains(t, err, "check or args", patch)
	}
	_, err := s.Patch(s.ctx, id, json.RawMessage(`{"check": "stack", "description": "patched"}`))
	require.NoError(t, err)
	wait.Args = `{ "name": "web" }`
	_, err = s.Update(s.ctx, id, wait)
	require.NoError(t, err)
	done.Store(true)

	receipt := s.result(id)
	requireEnding(t, receipt, spec.Satisfied, spec.ReasonState)
	assert.JSONEq(t, `"web"`, string(receipt.Output))
	assert.GreaterOrEqual(t, int64(receipt.Spent.Requests), calls.Load())

	wait.Check = "stak"
	requireEnding(t, s.result(s.start(wait)), spec.ObservationError, spec.ReasonRefused)
}

func TestAWatchOfACommandIsFoundAgainByItsArgs(t *testing.T) {
	t.Parallel()
	config := writeFile(t, "worker.yaml", `checks: {echo: {command: [cat]}, bad: {command: [sh, -c, "echo no such stack >&2; exit 65"]}}`)
	state := t.TempDir()
	events := func(args string) int {
		p := launch(t, "watch", "--check", "echo", "--args", args, "--items", ".", "--once", "--store", "--config", config, "--state", state)
		return strings.Count(p.exits(0).stdout.String(), "\n")
	}
	assert.Equal(t, 2, events(`[{"id": 1, "a": 0}, {"id": 2}]`))
	assert.Equal(t, 0, events(`[{"a":0,"id":1},{"id":2}]`))
	assert.Equal(t, 1, events(`[{"id": 1}]`), "other args are another watch")

	receipt := launch(t, "wait", "--check", "bad", "--config", config, "--json").exits(5).receipt()
	requireEnding(t, receipt, spec.ObservationError, spec.ReasonCheckFailed)
	assert.Contains(t, receipt.Message, "no such stack")
}

func TestTheCommandRunsOnlyAfterASatisfiedWait(t *testing.T) {
	t.Parallel()
	there := "file://" + t.TempDir()
	ran := launch(t, "wait", there, "tcp://"+shared.address, "--", "sh", "-c", `echo "$1"; exit 7`, "sh", "$HOME *").exits(7)
	assert.Equal(t, "$HOME *\n", ran.stdout.String(), "standard output is the command's")
	assert.Contains(t, ran.stderr.String(), "satisfied")

	launch(t, "wait", there, "--", "./no-such-program").exits(127)
	assert.Empty(t, launch(t, "wait", there, "--gone", "--max-polls", "1", "--", "echo", "ran").exits(4).stdout.String())

	held := newGate()
	signalled := launch(t, "wait", newAPI(t, held.before(body("up"))).url, "--", "echo", "ran")
	receive(t, held.reached)
	signalled.signal(syscall.SIGTERM)
	held.open() // The wait may now be satisfied before the cancel reaches it.
	assert.Empty(t, signalled.exits(130).stdout.String())
}
