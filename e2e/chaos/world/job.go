package world

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/spec"
)

// job moves on with each answer, not with the clock, so a slow machine changes no outcome.
type job struct {
	script  []string // its last state repeats for ever
	moving  int      // progress rises for this many answers
	answers int
}

func (j *job) advance() (state string, progress int) {
	state, progress = j.script[min(j.answers, len(j.script)-1)], min(j.answers, j.moving)
	j.answers++
	return state, progress
}

// part is one kind of wait.
type part struct {
	then    []string // the states after "running"
	rules   string
	budget  string
	endings []string
}

func parts(dice *rand.Rand, length int) []part {
	passed, failed := judge.Ending(spec.Satisfied, spec.ReasonState), judge.Ending(spec.TargetFailed, spec.ReasonState)
	out := func(reason spec.Reason) string { return judge.Ending(spec.BudgetExhausted, reason) }
	const ample = "time: 1h"
	tight := length + dice.IntN(6)
	return []part{
		{[]string{judge.Passed}, "", ample, []string{passed}},
		{nil, "", fmt.Sprintf("requests: %d", tight), []string{out(spec.ReasonRequests)}},
		{[]string{judge.Failed}, "", ample, []string{failed}},
		{nil, "", fmt.Sprintf("polls: %d", tight), []string{out(spec.ReasonPolls)}},
		{[]string{judge.Passed}, "confirmations: 3", ample, []string{passed}},
		{nil, "cost: 0.07", fmt.Sprintf("cost: %.2f", 0.07*float64(tight)+0.03*float64(dice.IntN(2))), []string{out(spec.ReasonCost)}},
		{nil, fmt.Sprintf("stall_after: %ds", length), ample, []string{judge.Ending(spec.HandedOff, spec.ReasonStalled)}},
		{nil, "", fmt.Sprintf("time: %ds", 2*tight), []string{out(spec.ReasonDeadline)}},
		// It passes for a moment only.
		{[]string{judge.Passed, "running", judge.Failed}, "confirmations: 2", ample, []string{failed}},
		// Faults and crashes decide whether the budget lasts.
		{[]string{judge.Passed}, "cost: 0.1", fmt.Sprintf("requests: %d", tight+3), []string{passed, out(spec.ReasonRequests)}},
	}
}

// castJob gives the target its script, and returns the spec's own fields.
func (t *Target) castJob(n int, dice *rand.Rand) string {
	length := 6 + dice.IntN(10)
	all := parts(dice, length)
	p := all[n%len(all)]
	t.job = &job{script: slices.Concat([]string{"queued"}, slices.Repeat([]string{"running"}, length), p.then), moving: dice.IntN(length)}
	t.run.Kind, t.run.Endings = spec.KindWait, p.endings
	return fmt.Sprintf(`state: .status
pending: [queued, running]
success: [passed]
failure: [failed]
progress: .progress
output: .job
poll: {every: %dms, audit: %t}
budget: {%s}
%s`, 1000+dice.IntN(2000), n%7 == 3, p.budget, p.rules)
}
