package workflows

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/pollkeeper/pollkeeper/internal/decide/job"
	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// memberGrace is how long past its deadline a group waits for its members to make their final polls and end by themselves.
const memberGrace = 10 * time.Second

// grouper runs a group. Its history is bounded by its members' count and receipts, so it never continues as new.
type grouper struct {
	spec      spec.Group // with defaults
	names     []string
	startedAt time.Time
	display   display

	receipts map[string]*spec.Receipt // of the members that have ended
	briefs   map[string]*spec.Receipt // the same receipts, shortened to fit in a status
	troubles map[string]troubleReport // the latest from each member
	ending   *outcome.Ending
}

// runGroup is the workflow pollkeeper.Group.
func (o Options) runGroup(ctx workflow.Context, input json.RawMessage) (*spec.Receipt, error) {
	written, err := loadGroup(ctx, input)
	if err != nil {
		return nil, invalid(err)
	}
	g := &grouper{spec: written.WithDefaults(), names: written.Names(), startedAt: now(ctx), display: o.newDisplay(ctx, ""),
		receipts: map[string]*spec.Receipt{}, briefs: map[string]*spec.Receipt{}, troubles: map[string]troubleReport{}}
	if err := serveStatus(ctx, g.status); err != nil {
		return nil, err
	}
	fingerprint := wire.Fingerprint(written)
	show := func(ctx workflow.Context) {
		g.display.show(ctx, view{Status: g.status(now(ctx)), names: g.names, troubles: g.troubles}, fingerprint)
	}
	show(ctx)
	workflow.Go(ctx, g.hearTrouble)

	lasting, _ := workflow.NewDisconnectedContext(ctx)
	members, cancelMembers := workflow.WithCancel(lasting)
	running, share := workflow.NewWaitGroup(ctx), shareOf(g.spec)
	for _, name := range g.names {
		running.Go(members, func(ctx workflow.Context) {
			g.collect(name, g.runMember(ctx, name, share))
			show(ctx)
		})
	}

	var backstop time.Time
	if deadline := g.deadline(); !deadline.IsZero() {
		backstop = deadline.Add(memberGrace)
	}
	awaitUntil(ctx, backstop, "deadline", func() bool { return g.ending != nil })
	if ctx.Err() != nil {
		g.ending = outcome.Choose(spec.KindGroup, g.ending, outcome.Cancelled())
	}
	g.ending = outcome.Choose(spec.KindGroup, g.ending, outcome.End(spec.BudgetExhausted, spec.ReasonDeadline, "the time budget of %s ran out", g.spec.Budget.Time))
	cancelMembers()
	running.Wait(lasting)
	return g.display.conclude(ctx, g.receipt(ctx), g.spec.FailWorkflow)
}

func (g *grouper) deadline() time.Time {
	if g.spec.Budget.Time == 0 {
		return time.Time{}
	}
	return g.startedAt.Add(g.spec.Budget.Time.Std())
}

// runMember always gives a receipt, also for a member that could not start or was terminated.
func (g *grouper) runMember(ctx workflow.Context, name string, share share) *spec.Receipt {
	member, id := g.spec.Waits[name], wire.MemberID(workflow.GetInfo(ctx).WorkflowExecution.ID, name)
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          id,
		StaticSummary:       wire.StaticSummary(member),
		WaitForCancellation: true,
		ParentClosePolicy:   enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	})
	state := waitState{Share: share}
	state.Meter.StartedAt = g.startedAt // so that members share the group's deadline

	var receipt spec.Receipt
	if err := workflow.ExecuteChildWorkflow(ctx, wire.WaitWorkflow, member, state).Get(ctx, &receipt); err != nil {
		status := spec.Status{Kind: spec.KindWait, Description: g.describe(name), StartedAt: g.startedAt}
		receipt = *newReceipt(ctx, status, outcome.Cancelled())
		receipt.ID, receipt.Message = id, "it ended with no receipt, so its spend is not known: "+causeOf(err)
		// A member that has started answers a cancel with a receipt, so this error means that it never sent its submit.
		if unsubmitted := member.Submit != nil && temporal.IsCanceledError(err); (member.Submit != nil || member.Abandon != nil) && !unsubmitted {
			receipt.Warnings = append(receipt.Warnings, job.LostWarning)
		}
	}
	return &receipt
}

// describe returns a member's description. The preset does not affect that, so it is not expanded.
func (g *grouper) describe(name string) string {
	member := g.spec.Waits[name]
	member.Preset = ""
	return wire.Describe(member)
}

func (g *grouper) collect(name string, receipt *spec.Receipt) {
	g.receipts[name], g.briefs[name] = receipt, new(brief(*receipt, len(g.names)))
	decides := (receipt.Outcome == spec.Satisfied) == (g.spec.Need == spec.NeedAny)
	if g.ending == nil && (decides || len(g.receipts) == len(g.names)) {
		g.ending = outcome.End(receipt.Outcome, receipt.Reason, "%s decided it: %s", name, receipt.Message)
	}
}

// status has the receipts of the members that have ended. A client asks the others itself.
func (g *grouper) status(now time.Time) spec.Status {
	status := spec.Status{
		Kind:        spec.KindGroup,
		Description: g.spec.Description,
		Labels:      g.spec.Labels,
		StartedAt:   g.startedAt,
		Deadline:    g.deadline(),
		Budget:      spec.Budget{Time: g.spec.Budget.Time},
		Spent:       spec.Spent{Time: spec.Duration(now.Sub(g.startedAt).Round(time.Millisecond)), Exact: true},
		Members:     map[string]spec.Status{},
	}
	for _, name := range g.names {
		member := spec.Status{Kind: spec.KindWait, Description: g.describe(name), StartedAt: g.startedAt}
		if member.Receipt = g.briefs[name]; member.Receipt != nil {
			status.Spent = meter.AddSpent(status.Spent, member.Receipt.Spent)
		}
		status.Members[name] = member
	}
	return status
}

func (g *grouper) receipt(ctx workflow.Context) *spec.Receipt {
	receipt := newReceipt(ctx, g.status(now(ctx)), g.ending)
	receipt.Members = g.withOutputs()
	satisfied := 0
	for _, name := range g.names {
		member := receipt.Members[name]
		if member.Outcome == spec.Satisfied {
			satisfied++
		}
		if member.OutputOmitted {
			receipt.Warnings = append(receipt.Warnings, "the output of "+name+" was left out")
		}
	}
	receipt.Warnings = append(receipt.Warnings, g.jobWarnings()...)
	receipt.Message = fmt.Sprintf("%d of %d waits were satisfied (need: %s); %s", satisfied, len(g.names), g.spec.Need, g.ending.Cause)
	return receipt
}

// jobWarnings names the members that may have left a job running. Their own warnings are not enough, as abridge may drop those.
func (g *grouper) jobWarnings() []string {
	const mostNamed = 20 // so that the warning fits in groupFieldsBytes
	names := slices.DeleteFunc(slices.Clone(g.names), func(name string) bool { return !job.LeftRunning(g.receipts[name]) })
	if len(names) == 0 {
		return nil
	}
	if more := len(names) - mostNamed; more > 0 {
		names = append(names[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	return []string{"these waits may have left a job running: " + strings.Join(names, ", ")}
}
