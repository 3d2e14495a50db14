package judge

import (
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/spec"
)

// checkJob checks what a wait did with a job that it starts or stops itself.
func (c *checker) checkJob() {
	started := c.count(func(r Request) bool { return r.Started })
	deletes := c.count(func(r Request) bool { return r.Method == "DELETE" })
	job, gaveUp := c.Receipt.Job, c.Receipt.Outcome == spec.BudgetExhausted
	warned := slices.ContainsFunc(c.Receipt.Warnings, func(warning string) bool {
		return strings.Contains(warning, "may have started a job") || strings.Contains(warning, "may still be running")
	})
	switch {
	case started > 1:
		c.breaks(StartedTwice, "%d submits each started a job", started)
	case deletes > 0 && !gaveUp:
		c.breaks(WrongOutcome, "the job was abandoned, although the wait ended as %s", c.Receipt.Outcome)
	case started == 1 && job == nil && !warned:
		c.breaks(LostJob, "a job was started, and the receipt neither names it nor warns of it")
	case job != nil && job.Abandoned && deletes == 0:
		c.breaks(LostJob, "the receipt says that the job was abandoned, and the fixture saw no such request")
	case job != nil && c.Abandons && gaveUp && !job.Abandoned && !warned:
		c.breaks(LostJob, "the job was not abandoned, and the receipt has no warning")
	}
}

// mayBeLate reports whether a request is a try of a wait's last look or of its abandon, which may both come after the deadline.
func (r Run) mayBeLate(n int) bool {
	if !r.Abandons || r.Requests[n].Method == "POST" {
		return false
	}
	notAbandon := func(request Request) bool { return request.Method != "DELETE" }
	isLast := !slices.ContainsFunc(r.Requests[n+1:], notAbandon)
	return isLast || r.Requests[n].isFailedLook() && r.mayBeLate(n+1)
}

// isFailedLook reports whether a request asked for the job's state and may not have got it, so that it may be tried again.
func (r Request) isFailedLook() bool {
	return r.Method == "GET" && (r.Held || r.Fault.LosesAnswer())
}
