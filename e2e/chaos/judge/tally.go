package judge

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Tally counts what happened, by name.
type Tally map[string]int

// The names that a Tally counts under, besides those of faults and endings.
const (
	Requests  = "requests"
	Inexact   = "inexact receipts"
	Records   = "records"
	Edited    = "records edited"
	Events    = "events in sinks"
	Deletions = "deleted events in sinks"
	SetAside  = "rejected events in sinks"

	JobsStarted    = "jobs started"
	JobsAbandoned  = "jobs abandoned"
	SubmitRepeated = "submits repeated under their key"

	HeldByFreeze = "late requests held by a freeze"
)

// The names of the things that the fixture does to mislead a run.
const (
	DeletedInWalk = "move: row deleted during a walk"
	EditedInWalk  = "move: row edited during a walk"
	PushedLate    = "move: old version pushed"
	PushedAgain   = "move: version pushed again"
	FailureHidden = "move: failed check hidden"
	Redirected    = "move: redirect to a holding page"
	PutBack       = "move: deleted row put back"
	NotYetThere   = "move: listed record not found"
	WebhookFailed = "move: webhook failed"
	ShortAnswer   = "lie: short answer"
	EmptiedList   = "lie: emptied list"
	NoContent     = "lie: 204"
	NullList      = "lie: null list"
	FailingPage   = "lie: failing page"
)

// Name returns the name that a Tally counts the fault under.
func (f Fault) Name() string { return "fault: " + string(f) }

// Add counts a run's requests, faults, moves, ending and items.
func (t Tally) Add(run Run) {
	t[Requests] += len(run.Requests)
	for _, request := range run.Requests {
		if request.Started {
			t[JobsStarted]++
		}
		if request.Fault != "" {
			t[request.Fault.Name()]++
		}
	}
	for name, count := range run.Moves {
		t[name] += count
	}
	t[Records] += len(run.Records)
	for _, revision := range run.Records {
		if revision > 1 {
			t[Edited]++
		}
	}
	t[Events] += run.lines()
	for _, e := range run.validEvents() {
		if e.Change == spec.ChangeDeleted {
			t[Deletions]++
		}
		if e.Rejected != "" {
			t[SetAside]++
		}
	}
	if receipt := run.Receipt; receipt != nil {
		t[Ending(receipt.Outcome, receipt.Reason)]++
		if receipt.Job != nil && receipt.Job.Abandoned {
			t[JobsAbandoned]++
		}
		if !receipt.Spent.Exact {
			t[Inexact]++
		}
	}
}

// Shortfalls returns a violation for each minimum that was not reached.
func (t Tally) Shortfalls(minimums Tally) (violations []Violation) {
	for _, name := range slices.Sorted(maps.Keys(minimums)) {
		if t[name] < minimums[name] {
			violations = append(violations, Violation{LittleHappened, name, fmt.Sprintf("%d, and %d are needed", t[name], minimums[name])})
		}
	}
	return violations
}
