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
	c.checkJob()
	c.checkSpend(transit)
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

func (c *checker) checkSpend(transit time.Duration) {
	spent, seen := c.Receipt.Spent, len(c.Requests)
	if seen > spent.Requests || spent.Exact && seen != spent.Requests {
		c.breaks(Overspent, "the fixture saw %d requests, and the receipt has %d (exact: %t)", seen, spent.Requests, spent.Exact)
	}
	// Each response that was not delayed ends one poll of a wait, unless a crash lost it.
	answered := func(r Request) bool { return r.State != "" && r.Fault == "" && !r.Held }
	answers := c.count(answered)
	if c.Abandons {
		answers--
	}
	for _, freeze := range c.Freezes { // one response may have run out of time while its worker was frozen
		if slices.ContainsFunc(c.Requests, func(r Request) bool { return answered(r) && freeze.near(r, transit) }) {
			answers--
		}
	}
	if spent.Exact && !c.Paged && answers > spent.Polls {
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
	if late := c.Lateness(transit); late > transit {
		c.breaks(Overspent, "a request came %s after the deadline", late)
	}
}

// PastDeadline returns how long after the deadline the run's last request came, or 0.
func (r Run) PastDeadline() time.Duration {
	r.Freezes = nil
	return r.Lateness(0)
}

// Lateness is like PastDeadline, but leaves out the requests that a freeze held.
func (r Run) Lateness(transit time.Duration) (late time.Duration) {
	deadline, ok := r.deadline()
	held := r.HeldByFreezes(transit)
	for n, request := range r.Requests {
		if ok && !slices.Contains(held, n) && !r.mayBeLate(n) {
			late = max(late, request.At.Sub(deadline))
		}
	}
	return late
}

// HeldByFreezes returns the indexes of the late requests that may have been on their way, in time, when their worker froze.
// A run makes one request at a time, so only the first that the worker sends on waking can be such a one.
func (r Run) HeldByFreezes(transit time.Duration) (held []int) {
	deadline, ok := r.deadline()
	limit := deadline.Add(transit)
	for _, freeze := range r.Freezes {
		first := slices.IndexFunc(r.Requests, func(request Request) bool {
			return freeze.near(request, transit) && request.At.After(freeze.From.Add(transit))
		})
		if ok && first >= 0 && !r.mayBeLate(first) && !freeze.From.After(limit) && r.Requests[first].At.After(limit) {
			held = append(held, first)
		}
	}
	return held
}

func (r Run) deadline() (time.Time, bool) {
	if r.Receipt == nil || r.Budget.Time == 0 {
		return time.Time{}, false
	}
	return r.Receipt.StartedAt.Add(r.Budget.Time.Std()), true
}

// near reports whether a request came from the frozen worker, during the freeze or within transit of it.
func (f Freeze) near(r Request, transit time.Duration) bool {
	return r.Worker == f.Worker && !r.At.Before(f.From.Add(-transit)) && !r.At.After(f.To.Add(transit))
}
