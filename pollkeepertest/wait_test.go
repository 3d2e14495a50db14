package pollkeepertest_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/pollkeepertest"
	"github.com/pollkeeper/pollkeeper/spec"
)

func execute(t *testing.T, env *testsuite.TestWorkflowEnvironment, host func(workflow.Context)) {
	t.Helper()
	env.RegisterWorkflowWithOptions(func(ctx workflow.Context) error { host(ctx); return nil }, workflow.RegisterOptions{Name: "Host"})
	env.ExecuteWorkflow("Host")
	require.NoError(t, env.GetWorkflowError())
}

func built(artifact string) spec.Receipt { return pollkeepertest.Satisfied(Build{artifact}) }

func TestParallelWaitsGetTheirReceiptsInTheOrderOfTheirStarts(t *testing.T) {
	waits := []spec.Wait{buildWait("c"), buildWait("a"), buildWait("b")}
	for range 50 {
		env := newEnvironment()
		stub := pollkeepertest.Stub(env, built("1"), built("2"), built("3"))
		var got []string
		execute(t, env, func(ctx workflow.Context) {
			all := workflow.NewWaitGroup(ctx)
			for _, wait := range waits {
				all.Go(ctx, func(ctx workflow.Context) {
					build, _, _ := pollkeeper.Await[Build](ctx, wait)
					got = append(got, wait.ID+build.Artifact)
				})
			}
			all.Wait(ctx)
		})
		require.Equal(t, []string{"c1", "a2", "b3"}, got)
		require.Equal(t, waits, stub.Waits())
	}
}

func TestAWaitGetsTheStubOfItsMostExactName(t *testing.T) {
	env := newEnvironment()
	stubs := pollkeepertest.Stub(env, built("any"))
	stubs.Wait("a", built("by ID"))
	stubs.Wait("https://ci.test/a", built("hidden by the ID"))
	stubs.Wait("https://ci.test/b", built("by URL"))
	stubs.Wait("check:rollout", built("by check"))
	checked := buildWait("c")
	checked.URL, checked.Check = "", "rollout"

	var got []string
	execute(t, env, func(ctx workflow.Context) {
		for _, wait := range []spec.Wait{buildWait("a"), buildWait("b"), checked, buildWait("e")} {
			build, _, err := pollkeeper.Await[Build](ctx, wait)
			assert.NoError(t, err)
			got = append(got, build.Artifact)
		}
	})
	assert.Equal(t, []string{"by ID", "by URL", "by check", "any"}, got)
}

func TestAWaitWithNoStubFailsWithItsNames(t *testing.T) {
	env := newEnvironment()
	pollkeepertest.New(env).Wait("b", built("x"))
	execute(t, env, func(ctx workflow.Context) {
		_, _, err := pollkeeper.Await[Build](ctx, buildWait("a"))
		assert.ErrorContains(t, err, `this wait has no stub; add one for any of ["a" "https://ci.test/a"]`)
	})
}

func TestAFutureGoesThroughItsObservations(t *testing.T) {
	env := newEnvironment()
	pollkeepertest.New(env).Wait("a", built("x")).Observing(spec.Observation{State: "queued"}, spec.Observation{State: "running"}, spec.Observation{State: "done"})
	var states []string
	execute(t, env, func(ctx workflow.Context) {
		future := pollkeeper.Start[Build](ctx, buildWait("a"))
		for seen := (spec.Observation{}); future.Changes().Receive(ctx, &seen); {
			states = append(states, seen.State)
		}
		build, receipt, err := future.Get(ctx)
		assert.NoError(t, err)
		assert.Equal(t, "x done", build.Artifact+" "+receipt.Last.State)
	})
	assert.Equal(t, []string{"queued", "running", "done"}, states)
}

func TestTheFasterFutureWinsAndTheOtherIsCancelled(t *testing.T) {
	env := newEnvironment()
	stubs := pollkeepertest.New(env)
	stubs.Wait("slow", built("x")).After(time.Hour)
	stubs.Wait("fast", built("y")).After(time.Minute)
	execute(t, env, func(ctx workflow.Context) {
		began := workflow.Now(ctx)
		slow, fast := pollkeeper.Start[Build](ctx, buildWait("slow")), pollkeeper.Start[Build](ctx, buildWait("fast"))
		workflow.NewSelector(ctx).
			AddFuture(slow.Ready(), func(workflow.Future) { fast.Cancel() }).
			AddFuture(fast.Ready(), func(workflow.Future) { slow.Cancel() }).Select(ctx)
		_, receipt, _ := slow.Get(ctx)
		assert.Equal(t, spec.Cancelled, receipt.Outcome)
		assert.Equal(t, time.Minute, workflow.Now(ctx).Sub(began))
	})
}

func TestAGroupIsDecidedByItsStubbedMembers(t *testing.T) {
	failed := pollkeepertest.Ended(spec.TargetFailed, spec.ReasonState)
	for name, c := range map[string]struct {
		need           spec.Need
		stub           func(*pollkeepertest.Recorder)
		group, api, db spec.Outcome
	}{
		"by the stub for any wait": {spec.NeedAll, func(*pollkeepertest.Recorder) {}, spec.Satisfied, spec.Satisfied, spec.Satisfied},
		"by the group's ID, and a member's name": {spec.NeedAll, func(r *pollkeepertest.Recorder) {
			r.Wait("deploy", built("x")).After(time.Hour)
			r.Wait("db", failed)
		}, spec.TargetFailed, spec.Cancelled, spec.TargetFailed},
		"by a member's ID and URL": {spec.NeedAny, func(r *pollkeepertest.Recorder) {
			r.Wait("deploy/api", failed)
			r.Wait("https://ci.test/db", built("x")).After(time.Minute)
		}, spec.Satisfied, spec.TargetFailed, spec.Satisfied},
	} {
		t.Run(name, func(t *testing.T) {
			env := newEnvironment()
			c.stub(pollkeepertest.Stub(env, built("x")))
			api, db := buildWait("api"), buildWait("db")
			api.ID, db.ID = "", ""
			execute(t, env, func(ctx workflow.Context) {
				receipt, err := pollkeeper.AwaitGroup(ctx, spec.Group{Meta: spec.Meta{ID: "deploy"}, Need: c.need, Waits: map[string]spec.Wait{"api": api, "db": db}})
				_, unsatisfied := errors.AsType[*pollkeeper.OutcomeError](err)
				assert.Equal(t, c.group != spec.Satisfied, unsatisfied, err)
				assert.Equal(t, []spec.Outcome{c.group, c.api, c.db}, []spec.Outcome{receipt.Outcome, receipt.Members["api"].Outcome, receipt.Members["db"].Outcome})
			})
		})
	}
}
