package world

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/spec"
)

// job advances with each response, not with the clock, so a slow machine changes no outcome.
type job struct {
	script  []string // its last state repeats for ever
	moving  int      // progress rises for this many answers
	answers int

	key    string // the idempotency key of the submit that started it
	form   form
	hidden bool // one walk has been made to skip its failed check
}

// form is how a job reports its state.
type form int

const (
	document form = iota
	checks        // as the third of four checks, in pages of two
	redirect      // as a document once it has passed, and until then by a redirect to a holding page
	command       // as a document that a named check prints
)

func (j *job) advance() (state string, progress int) {
	j.answers++
	return j.state(), min(j.answers-1, j.moving)
}

// state is that of the last answer.
func (j *job) state() string { return j.script[min(max(j.answers, 1), len(j.script))-1] }

// report fills in a reply, and returns the job's true state.
func (t *Target) report(r *reply, asked url.URL) string {
	if t.job.form == checks {
		return t.listChecks(r, asked)
	}
	state, progress := t.job.advance()
	r.body = map[string]any{"job": t.ID(), "status": state, "progress": progress}
	if t.job.form == redirect && state != judge.Passed {
		r.location = holdingPath + t.ID()
		t.run.Moves[judge.Redirected]++
	}
	return state
}

// listChecks serves a page of checks, and advances the job at each first page. When a walk is first about to find a failure on the
// second page, a check is deleted from the first page, so that the walk skips the failure and sees only passed checks.
func (t *Target) listChecks(r *reply, asked url.URL) string {
	j, first := t.job, asked.RawQuery == ""
	if first {
		j.advance()
	} else if j.state() == judge.Failed && !j.hidden {
		j.hidden = true
		t.run.Moves[judge.FailureHidden]++
	}
	var all []map[string]string
	for n, status := range []string{judge.Passed, judge.Passed, j.state(), judge.Passed} {
		if n > 0 || !j.hidden {
			all = append(all, map[string]string{"id": fmt.Sprint("check-", n), "job": t.ID(), "status": status})
		}
	}
	if r.body = map[string]any{"items": all[2:]}; first {
		asked.RawQuery = "offset=2"
		r.body, r.next = map[string]any{"items": all[:2]}, asked.String()
	}
	return j.state()
}

// scenario is one kind of wait.
type scenario struct {
	name    string
	form    form
	owning  owning
	then    []string // the states after "running"
	rules   string
	budget  string
	endings []string
}

func scenarios(random *rand.Rand, length int) []scenario {
	passed, failed := judge.Ending(spec.Satisfied, spec.ReasonState), judge.Ending(spec.TargetFailed, spec.ReasonState)
	out := func(reason spec.Reason) string { return judge.Ending(spec.BudgetExhausted, reason) }
	unknown := judge.Ending(spec.ObservationError, spec.ReasonSubmitUnknown)
	const ample = "time: 1h"
	tight := length + random.IntN(6)
	return []scenario{
		{"passes", document, started, []string{judge.Passed}, "", ample, []string{passed}},
		{"out of requests", document, started, nil, "", fmt.Sprintf("requests: %d", tight), []string{out(spec.ReasonRequests)}},
		{"fails", document, started, []string{judge.Failed}, "", ample, []string{failed}},
		{"out of polls", document, started, nil, "", fmt.Sprintf("polls: %d", tight), []string{out(spec.ReasonPolls)}},
		{"confirmed", document, started, []string{judge.Passed}, "confirmations: 3", ample, []string{passed}},
		{"out of money", document, started, nil, "cost: 0.07", fmt.Sprintf("cost: %.2f", 0.07*float64(tight)+0.03*float64(random.IntN(2))), []string{out(spec.ReasonCost)}},
		{"stalls", document, started, nil, fmt.Sprintf("stall_after: %ds", length), ample, []string{judge.Ending(spec.HandedOff, spec.ReasonStalled)}},
		{"out of time", document, started, nil, "", fmt.Sprintf("time: %ds", 2*tight), []string{out(spec.ReasonDeadline)}},
		{"passes for a moment", document, started, []string{judge.Passed, "running", judge.Failed}, "confirmations: 2", ample, []string{failed}},
		// Faults and crashes decide whether the budget lasts.
		{"passes on a tight budget", document, started, []string{judge.Passed}, "cost: 0.1", fmt.Sprintf("requests: %d", tight+3), []string{passed, out(spec.ReasonRequests)}},
		{"checks pass", checks, started, []string{judge.Passed}, "", ample, []string{passed}},
		{"a failed check is hidden", checks, started, []string{judge.Failed}, "", ample, []string{failed}},
		{"holding page", redirect, started, []string{judge.Passed}, "statuses: {302: pending}", ample, []string{passed}},
		{"named check", command, started, []string{judge.Passed}, "confirmations: 2", fmt.Sprintf("requests: %d", tight+8), []string{passed, out(spec.ReasonRequests)}},
		{"submitted with a key", document, keyed, []string{judge.Passed}, "abandon: {}", ample, []string{passed}},
		{"submitted with no key", document, keyless, []string{judge.Passed}, "", ample, []string{passed, unknown}},
		{"abandoned for requests", document, keyed, nil, "abandon: {}", fmt.Sprintf("requests: %d", tight+6), []string{out(spec.ReasonRequests)}},
		{"abandoned for time", document, keyless, nil, "abandon: {}", fmt.Sprintf("time: %ds", 3*tight), []string{out(spec.ReasonDeadline), unknown}},
	}
}

// Parts is how many waits it takes to have one of each kind.
func Parts() int { return len(scenarios(rand.New(rand.NewPCG(0, 0)), 1)) }

const (
	documentRules = "state: .status\nprogress: .progress\noutput: .job"
	checksRules   = `items: .items
state: 'if any(.status == "failed") then "failed" elif length > 0 and all(.status == "passed") then "passed" else "running" end'
output: .[0].job`
)

// setUpJob gives the target a scripted job, and returns the YAML fields that are specific to its spec.
func (t *Target) setUpJob(n int, random *rand.Rand) string {
	length := 6 + random.IntN(10)
	all := scenarios(random, length)
	p := all[n%len(all)]
	t.job = &job{script: slices.Concat([]string{"queued"}, slices.Repeat([]string{"running"}, length), p.then), moving: random.IntN(length), form: p.form}
	t.run.Kind, t.run.Script, t.run.Endings, t.run.Paged = spec.KindWait, p.name, p.endings, p.form == checks
	t.owning, t.release1 = p.owning, p.form == document && p.owning == started
	reading := documentRules
	if p.form == checks {
		reading = checksRules
	}
	return fmt.Sprintf(`%s
pending: [queued, running]
success: [passed]
failure: [failed]
poll: {every: %dms, audit: %t}
budget: {%s}
%s`, reading, 1000+random.IntN(2000), n%7 == 3, p.budget, p.rules)
}
