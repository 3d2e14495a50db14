// Package pollkeepertest stubs waits in the unit tests of a workflow that calls pollkeeper.Await.
//
// One line replaces the plugin, the API and the polling:
//
//	pollkeepertest.Stub(env, pollkeepertest.Satisfied(Build{Artifact: "42.tar.gz"}))
//	pollkeepertest.Stub(env, pollkeepertest.Ended(spec.TargetFailed, spec.ReasonState))
//
// A stub validates the spec, but runs none of its expressions. To test those, add pollkeeper.Plugin
// to the environment instead, and serve the API with net/http/httptest.
package pollkeepertest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Satisfied returns the receipt of a wait that succeeded with that output, or with none for nil.
// It panics if output does not encode as JSON.
func Satisfied(output any) spec.Receipt {
	encoded, err := json.Marshal(output)
	if err != nil {
		panic("pollkeepertest: " + err.Error())
	}
	receipt := Ended(spec.Satisfied, spec.ReasonState)
	receipt.Output = encoded
	return receipt
}

// Ended returns the receipt of a wait with that outcome and reason. Set any other field that the workflow reads, such as Last.
func Ended(outcome spec.Outcome, reason spec.Reason) spec.Receipt {
	return spec.Receipt{Outcome: outcome, Reason: reason, Message: "the stubbed wait ended as " + string(outcome), Spent: spec.Spent{Exact: true}}
}

// Stub makes each wait that starts in env end at once. The waits get the receipts in order, and the last receipt
// repeats. Call it once, before ExecuteWorkflow, on an environment that does not have the plugin.
//
// A spec that a worker would refuse gives pollkeeper.ErrInvalid, and uses up no receipt. So does a spec
// that asks for no output when its receipt has one, since a real wait would give none.
func Stub(env *testsuite.TestWorkflowEnvironment, first spec.Receipt, later ...spec.Receipt) *Recorder {
	r := &Recorder{receipts: append([]spec.Receipt{first}, later...)}
	env.RegisterWorkflowWithOptions(r.run, workflow.RegisterOptions{Name: wire.WaitWorkflow})
	return r
}

// Recorder records the waits that a [Stub] was asked for.
type Recorder struct {
	receipts []spec.Receipt

	mu    sync.Mutex
	waits []spec.Wait
}

// Waits returns the spec of each wait that got a receipt, in order and as the workflow wrote it.
func (r *Recorder) Waits() []spec.Wait {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.waits)
}

func (r *Recorder) run(ctx workflow.Context, input json.RawMessage) (*spec.Receipt, error) {
	wait, receipt, err := r.take(input)
	if err != nil {
		return nil, temporal.NewNonRetryableApplicationError(err.Error(), wire.InvalidError, nil)
	}
	receipt.Version, receipt.Kind = 1, spec.KindWait
	receipt.ID = cmp.Or(receipt.ID, workflow.GetInfo(ctx).WorkflowExecution.ID)
	receipt.Description = cmp.Or(receipt.Description, wire.Describe(wait))
	receipt.StartedAt, receipt.EndedAt = cmp.Or(receipt.StartedAt, workflow.Now(ctx)), cmp.Or(receipt.EndedAt, workflow.Now(ctx))
	if receipt.Labels == nil {
		receipt.Labels = wait.Labels
	}
	if wait.FailWorkflow && receipt.Outcome != spec.Satisfied {
		return nil, temporal.NewNonRetryableApplicationError(fmt.Sprintf("%s: %s", receipt.Outcome, receipt.Message), wire.OutcomeError, nil, receipt)
	}
	return &receipt, nil
}

func (r *Recorder) take(input json.RawMessage) (spec.Wait, spec.Receipt, error) {
	parsed, err := spec.ParseAs(spec.KindWait, input)
	if err != nil {
		return spec.Wait{}, spec.Receipt{}, err
	}
	wait := parsed.(spec.Wait)

	r.mu.Lock()
	defer r.mu.Unlock()
	receipt := r.receipts[min(len(r.waits), len(r.receipts)-1)]
	if len(receipt.Output) > 0 && string(receipt.Output) != "null" && !asksForOutput(wait) {
		return wait, receipt, errors.New("output: is not set, so a real wait would not give the output that the stub has")
	}
	r.waits = append(r.waits, wait)
	return wait, receipt, nil
}

func asksForOutput(wait spec.Wait) bool {
	wait, _ = wait.WithPreset() // the spec is valid
	return wait.Output != "" || wait.Result != "" && wait.ResultSink == ""
}
