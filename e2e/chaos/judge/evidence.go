// Package judge compares what a chaos run's fixture saw with its receipts and sinks. It is pure.
package judge

import (
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

// Fault is a kind of failure that the fixture injects into a response.
type Fault string

// The faults.
const (
	ServerError Fault = "5xx"
	RateLimit   Fault = "429"
	Reset       Fault = "reset"
	CutBody     Fault = "cut body"
	SlowBody    Fault = "slow body"
)

// LosesAnswer reports whether a fault keeps the true answer from the worker. A slow body still arrives whole.
func (f Fault) LosesAnswer() bool { return f != "" && f != SlowBody }

// The states in which a job ends.
const (
	Passed = "passed"
	Failed = "failed"
)

// Request is an entry in the fixture's request log.
type Request struct {
	At     time.Time
	Worker string
	Method string
	// Started is set for a submit that started a job.
	Started bool  `json:",omitempty"`
	Fault   Fault `json:",omitempty"`
	// State is the job's true state, if the response told it.
	State string `json:",omitempty"`
	// Held is set if the response was delayed for an outage, so that the worker may have given up on it.
	Held bool `json:",omitempty"`
}

// Freeze is a time for which a worker was stopped, and after which it went on.
type Freeze struct {
	Worker   string
	From, To time.Time
}

// Item is one version of a feed's record.
type Item struct {
	Key      string `json:"id"`
	Revision int    `json:"revision"`
	// Detail repeats the key on a record's own page. A list leaves it out.
	Detail string `json:"detail,omitempty"`
}

// Run is all that is known of one wait or watch.
type Run struct {
	ID            string
	Kind          spec.Kind
	Budget        spec.Budget
	Cost          float64
	Confirmations int
	// Endings are the endings that the run's script allows, in the form that [Ending] returns.
	Endings []string
	// Script names the kind of job or feed.
	Script string
	// Paged is set for a wait whose poll takes several requests.
	Paged bool
	// Abandons is set for a wait with abandon, whose last look is no poll.
	Abandons bool
	// Pushed is set for a watch that is also pushed old versions, which it may send before a poll corrects them.
	Pushed bool
	// SharedKey is a key that the feed gives to two different records.
	SharedKey string
	// Expanded is set for a watch whose items must come from their own pages.
	Expanded bool
	// Received is set for a watch that delivers to a webhook, which rejects the keys that [Rejects] names.
	Received bool
	// Stored is set for a watch that has had a store from its start.
	Stored bool
	// Mirror is set for a watch that sends deletions.
	Mirror *Mirror `json:",omitempty"`
	// Moves counts what the fixture did to mislead the run, besides faults.
	Moves Tally

	Requests []Request
	Freezes  []Freeze
	// Records has the last revision of each of a feed's records. Revisions count from 1.
	Records map[string]int
	// Deleted has the keys that the feed no longer lists, which a sink may lack and a mirror must.
	Deleted []string
	// Sink has the events that were handed on, one on each line.
	Sink    []byte
	Receipt *spec.Receipt
	// Crashes are the causes of workflow tasks that failed on non-determinism or a panic.
	Crashes []string
}

// Ending names an outcome with its reason.
func Ending(outcome spec.Outcome, reason spec.Reason) string {
	return string(outcome) + "/" + string(reason)
}

// Rule is a promise that a run can break.
type Rule string

// The rules.
const (
	FalseSuccess   Rule = "false successes"
	WrongOutcome   Rule = "wrong outcomes"
	Overspent      Rule = "overspent budgets"
	StartedTwice   Rule = "jobs started twice"
	LostJob        Rule = "jobs left running in silence"
	LostItem       Rule = "lost items"
	StaleItem      Rule = "stale items"
	WrongDeletion  Rule = "wrong deletions"
	MissedDeletion Rule = "missed deletions"
	NoWarning      Rule = "missing warnings"
	Repeat         Rule = "repeats in a sink"
	BadEvent       Rule = "bad events"
	NoReceipt      Rule = "missing receipts"
	WorkflowCrash  Rule = "non-determinism errors or panics"
	LittleHappened Rule = "minimums not reached"
)

// Rules lists the rules in the order of a report.
func Rules() []Rule {
	return []Rule{FalseSuccess, WrongOutcome, Overspent, StartedTwice, LostJob, LostItem, StaleItem, WrongDeletion, MissedDeletion, NoWarning, Repeat, BadEvent, NoReceipt, WorkflowCrash, LittleHappened}
}

// Violation is a broken rule.
type Violation struct {
	Rule   Rule
	Run    string
	Detail string
}
