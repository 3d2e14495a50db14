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

// Check returns the rules that a run broke. transit is how long a request may take to reach the API.
func Check(run Run, transit time.Duration) []Violation {
	c := checker{Run: run}
	for _, cause := range run.Crashes {
		c.breaks(WorkflowCrash, "%s", cause)
	}
	if run.Receipt == nil {
		c.breaks(NoReceipt, "none after %d requests", len(run.Requests))
		return c.violations
	}
	c.checkOutcome()
	c.checkSpend()
	c.checkDeadline(transit)
	if run.Kind == spec.KindWatch {
		c.checkSink()
		c.checkWarnings()
	}
	return c.violations
}

type checker struct {
	Run
	violations []Violation
}

func (c *checker) breaks(rule Rule, format string, args ...any) {
	c.violations = append(c.violations, Violation{rule, c.ID, fmt.Sprintf(format, args...)})
}

func (c *checker) count(matches func(Request) bool) (n int) {
	for _, request := range c.Requests {
		if matches(request) {
			n++
		}
	}
	return n
}

func (c *checker) told(state string) int {
	return c.count(func(r Request) bool { return r.State == state })
}

func (c *checker) checkOutcome() {
	outcome, ending := c.Receipt.Outcome, Ending(c.Receipt.Outcome, c.Receipt.Reason)
	var job string
	switch {
	case outcome == spec.Satisfied && c.told(Passed) < max(c.Confirmations, 1):
		c.breaks(FalseSuccess, "the job said that it passed %d times, and %d were needed", c.told(Passed), max(c.Confirmations, 1))
	case outcome == spec.Satisfied && (json.Unmarshal(c.Receipt.Output, &job) != nil || job != c.ID):
		c.breaks(FalseSuccess, "the output %s is not this job's", c.Receipt.Output)
	case outcome == spec.TargetFailed && c.told(Failed) == 0:
		c.breaks(WrongOutcome, "the job never said that it failed")
	case !slices.Contains(c.Endings, ending):
		c.breaks(WrongOutcome, "%s, not one of %v: %s", ending, c.Endings, c.Receipt.Message)
	}
}

func (c *checker) checkWarnings() {
	names := func(warning string) bool { return strings.Contains(warning, c.SharedKey) }
	if c.SharedKey != "" && !slices.ContainsFunc(c.Receipt.Warnings, names) {
		c.breaks(NoWarning, "two records have the key %s, and the warnings are %q", c.SharedKey, c.Receipt.Warnings)
	}
}

func (c *checker) checkSpend() {
	spent, seen := c.Receipt.Spent, len(c.Requests)
	if seen > spent.Requests || spent.Exact && seen != spent.Requests {
		c.breaks(Overspent, "the fixture saw %d requests, and the receipt has %d (exact: %t)", seen, spent.Requests, spent.Exact)
	}
	// Each response that was not delayed ends one poll of a wait, unless a crash lost it.
	if answers := c.count(func(r Request) bool { return r.State != "" && r.Fault == "" && !r.Held }); spent.Exact && !c.Paged && answers > spent.Polls {
		c.breaks(Overspent, "the fixture answered %d polls, and the receipt has %d", answers, spent.Polls)
	}
	if due := decimal.NewFromFloat(c.Cost).Mul(decimal.NewFromInt(int64(spent.Requests))); !due.Equal(decimal.NewFromFloat(spent.Cost)) {
		c.breaks(Overspent, "%d requests cost %s, and the receipt has %v", spent.Requests, due, spent.Cost)
	}
	c.checkBudget("polls", float64(spent.Polls), float64(c.Budget.Polls))
	c.checkBudget("requests", float64(spent.Requests), float64(c.Budget.Requests))
	c.checkBudget("cost", spent.Cost, c.Budget.Cost)
}

func (c *checker) checkBudget(name string, spent, budget float64) {
	if budget > 0 && spent > budget {
		c.breaks(Overspent, "%s: %v of %v", name, spent, budget)
	}
}

func (c *checker) checkDeadline(transit time.Duration) {
	if late := c.PastDeadline(); late > transit {
		c.breaks(Overspent, "a request came %s after the deadline", late)
	}
}

// PastDeadline returns how long after the deadline the run's last request came, or 0.
func (r Run) PastDeadline() time.Duration {
	if r.Receipt == nil || r.Budget.Time == 0 || len(r.Requests) == 0 {
		return 0
	}
	return max(r.Requests[len(r.Requests)-1].At.Sub(r.Receipt.StartedAt)-r.Budget.Time.Std(), 0)
}
