// Package pollkeepertest stubs waits, groups and watches in the unit tests of a workflow.
//
// One line replaces the plugin, the API and the polling:
//
//	pollkeepertest.Stub(env, pollkeepertest.Satisfied(Build{Artifact: "42.tar.gz"}))
//
// Where a workflow starts several runs, give each its own stub, by ID or URL:
//
//	stubs := pollkeepertest.New(env)
//	stubs.Wait("build-42", pollkeepertest.Ended(spec.TargetFailed, spec.ReasonState)).After(time.Hour)
//	stubs.Watch("https://shop.example.com/orders", pollkeepertest.Event("7", Order{Total: 12}))
//
// A stub validates the spec, but runs none of its expressions. To test those, add pollkeeper.Plugin
// to the environment instead, and serve the API with net/http/httptest.
package pollkeepertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"sync"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
	"github.com/pollkeeper/pollkeeper/workflows"
)

// Recorder holds the stubs of a test environment, and records the runs that they were asked for.
type Recorder struct {
	waitStubs  map[string]*WaitStub
	anyWait    *WaitStub // for the waits that have none of their own; may be nil
	watchStubs map[string]*WatchStub

	mu      sync.Mutex
	waits   []*call[spec.Wait]
	watches []*call[spec.Watch]
}

// New makes env run stubs in place of waits and watches. A group is the real one, and its members are stubbed waits.
// Call it once, before ExecuteWorkflow, on an environment that does not have the plugin.
//
// A spec that a worker would refuse gives pollkeeper.ErrInvalid, and a run with no stub gives an error that names it.
func New(env *testsuite.TestWorkflowEnvironment) *Recorder {
	r := &Recorder{waitStubs: map[string]*WaitStub{}, watchStubs: map[string]*WatchStub{}}
	workflows.Register(onlyGroups{env}, workflows.Options{})
	env.RegisterWorkflowWithOptions(r.runWait, workflow.RegisterOptions{Name: wire.WaitWorkflow})
	env.RegisterWorkflowWithOptions(r.runWatch, workflow.RegisterOptions{Name: wire.WatchWorkflow})
	return r
}

// Stub is [New] with one stub, as [Recorder.Wait] makes it, for all the waits that have none of their own.
func Stub(env *testsuite.TestWorkflowEnvironment, first spec.Receipt, later ...spec.Receipt) *Recorder {
	r := New(env)
	r.anyWait = newWaitStub(first, later)
	return r
}

type onlyGroups struct{ workflows.Registry }

func (g onlyGroups) RegisterWorkflowWithOptions(function any, options workflow.RegisterOptions) {
	if options.Name == wire.GroupWorkflow {
		g.Registry.RegisterWorkflowWithOptions(function, options)
	}
}

// Satisfied returns the receipt of a wait that succeeded with that output, or with none for nil.
// It panics if output does not encode as JSON.
func Satisfied(output any) spec.Receipt {
	receipt := Ended(spec.Satisfied, spec.ReasonState)
	receipt.Output = mustEncode(output)
	return receipt
}

// Ended returns the receipt of a run with that outcome and reason. Set any other field that the workflow reads, such as Last.
func Ended(outcome spec.Outcome, reason spec.Reason) spec.Receipt {
	return spec.Receipt{Outcome: outcome, Reason: reason, Message: "the stubbed run ended as " + string(outcome), Spent: spec.Spent{Exact: true}}
}

func cancelled() spec.Receipt { return Ended(spec.Cancelled, spec.ReasonRequested) }

func mustEncode(value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic("pollkeepertest: " + err.Error())
	}
	return encoded
}

// conclude ends a stubbed run as a real one ends, and fills in what its receipt leaves out.
func conclude(ctx workflow.Context, s spec.Spec, receipt spec.Receipt) (*spec.Receipt, error) {
	info := workflow.GetInfo(ctx)
	receipt.Version, receipt.Kind = 1, s.Kind()
	receipt.ID = cmp.Or(receipt.ID, info.WorkflowExecution.ID)
	receipt.Description = cmp.Or(receipt.Description, wire.Describe(s))
	receipt.StartedAt, receipt.EndedAt = cmp.Or(receipt.StartedAt, info.WorkflowStartTime), cmp.Or(receipt.EndedAt, workflow.Now(ctx))
	if receipt.Labels == nil {
		receipt.Labels = s.Metadata().Labels
	}
	if s.Metadata().FailWorkflow && receipt.Outcome != spec.Satisfied {
		return nil, temporal.NewNonRetryableApplicationError(fmt.Sprintf("%s: %s", receipt.Outcome, receipt.Message), wire.OutcomeError, nil, receipt)
	}
	return &receipt, nil
}

func invalid(err error) error {
	return temporal.NewNonRetryableApplicationError(err.Error(), wire.InvalidError, nil)
}
