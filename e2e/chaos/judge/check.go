package judge

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Check returns the rules that a run broke. A request may take transit to reach the ledger.
func Check(run Run, transit time.Duration) []Violation {
	t := trial{Run: run}
	for _, cause := range run.Crashes {
		t.breaks(WorkflowCrash, "%s", cause)
	}
	if run.Receipt == nil {
		t.breaks(NoReceipt, "none after %d requests", len(run.Requests))
		return t.violations
	}
	t.checkOutcome()
	t.checkSpend()
	t.checkDeadline(transit)
	if run.Kind == spec.KindWatch {
		t.checkSink()
		t.checkWarnings()
	}
	return t.violations
}

type trial struct {
	Run
	violations []Violation
}

func (t *trial) breaks(rule Rule, format string, args ...any) {
	t.violations = append(t.violations, Violation{rule, t.ID, fmt.Sprintf(format, args...)})
}

func (t *trial) count(matches func(Request) bool) (n int) {
	for _, request := range t.Requests {
		if matches(request) {
			n++
		}
	}
	return n
}

func (t *trial) told(state string) int {
	return t.count(func(r Request) bool { return r.State == state })
}

func (t *trial) checkOutcome() {
	outcome, ending := t.Receipt.Outcome, Ending(t.Receipt.Outcome, t.Receipt.Reason)
	var job string
	switch {
	case outcome == spec.Satisfied && t.told(Passed) < max(t.Confirmations, 1):
		t.breaks(FalseSuccess, "the job said that it passed %d times, and %d were needed", t.told(Passed), max(t.Confirmations, 1))
	case outcome == spec.Satisfied && (json.Unmarshal(t.Receipt.Output, &job) != nil || job != t.ID):
		t.breaks(FalseSuccess, "the output %s is not this job's", t.Receipt.Output)
	case outcome == spec.TargetFailed && t.told(Failed) == 0:
		t.breaks(WrongOutcome, "the job never said that it failed")
	case !slices.Contains(t.Endings, ending):
		t.breaks(WrongOutcome, "%s, not one of %v: %s", ending, t.Endings, t.Receipt.Message)
	}
}

func (t *trial) checkWarnings() {
	names := func(warning string) bool { return strings.Contains(warning, t.SharedKey) }
	if t.SharedKey != "" && !slices.ContainsFunc(t.Receipt.Warnings, names) {
		t.breaks(NoWarning, "two records have the key %s, and the warnings are %q", t.SharedKey, t.Receipt.Warnings)
	}
}

func (t *trial) checkSpend() {
	spent, seen := t.Receipt.Spent, len(t.Requests)
	if seen > spent.Requests || spent.Exact && seen != spent.Requests {
		t.breaks(Overspent, "the fixture saw %d requests, and the receipt has %d (exact: %t)", seen, spent.Requests, spent.Exact)
	}
	// Each prompt answer ends a wait's poll, unless a crash lost it.
	if answers := t.count(func(r Request) bool { return r.State != "" && r.Fault == "" && !r.Held }); spent.Exact && !t.Paged && answers > spent.Polls {
		t.breaks(Overspent, "the fixture answered %d polls, and the receipt has %d", answers, spent.Polls)
	}
	if due := decimal.NewFromFloat(t.Cost).Mul(decimal.NewFromInt(int64(spent.Requests))); !due.Equal(decimal.NewFromFloat(spent.Cost)) {
		t.breaks(Overspent, "%d requests cost %s, and the receipt has %v", spent.Requests, due, spent.Cost)
	}
	t.checkBudget("polls", float64(spent.Polls), float64(t.Budget.Polls))
	t.checkBudget("requests", float64(spent.Requests), float64(t.Budget.Requests))
	t.checkBudget("cost", spent.Cost, t.Budget.Cost)
}

func (t *trial) checkBudget(name string, spent, budget float64) {
	if budget > 0 && spent > budget {
		t.breaks(Overspent, "%s: %v of %v", name, spent, budget)
	}
}

func (t *trial) checkDeadline(transit time.Duration) {
	if late := t.PastDeadline(); late > transit {
		t.breaks(Overspent, "a request came %s after the deadline", late)
	}
}

// PastDeadline returns how long after the deadline the run's last request came, or 0.
func (r Run) PastDeadline() time.Duration {
	if r.Receipt == nil || r.Budget.Time == 0 || len(r.Requests) == 0 {
		return 0
	}
	return max(r.Requests[len(r.Requests)-1].At.Sub(r.Receipt.StartedAt)-r.Budget.Time.Std(), 0)
}
