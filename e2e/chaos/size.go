package main

import (
	"time"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
	"github.com/pollkeeper/pollkeeper/e2e/chaos/world"
	"github.com/pollkeeper/pollkeeper/spec"
)

// size is how much a run does.
type size struct {
	short          bool // a round has fewer outages
	postgres       bool
	waits, watches int
	mirrors        int           // watches with deletions, besides the others; 0 in a run with no store
	rounds         int           // each round causes everything that outages lists
	calm           time.Duration // the pause before each outage
	transit        time.Duration // how long a request may take to reach the API
}

func sizeOf(o options) size {
	s := size{waits: 200, watches: 2 * world.Styles(), mirrors: 2 * len(world.Lies()), rounds: 4, calm: 5 * time.Second, transit: time.Second}
	if o.short {
		s = size{short: true, waits: 2 * world.Parts(), watches: world.Styles(), mirrors: len(world.Lies()), rounds: 1, calm: 2 * time.Second, transit: 5 * time.Second}
	}
	if s.postgres = o.postgres; o.noStore {
		s.mirrors = 0
	}
	return s
}

// minimums returns the least count of each thing that must happen. The scripts guarantee each, or it is far below the usual count.
func (s size) minimums() judge.Tally {
	least := judge.Tally{
		judge.Requests: 8 * s.waits,
		judge.Inexact:  max(s.waits/10-2, 1), // only a kill is sure to lose a count: a frozen worker may still report
		judge.Events:   45 * s.watches,
		judge.Edited:   s.watches * s.rounds / 4,
		unreported:     s.rounds,

		judge.JobsStarted:   2 * s.waits / world.Parts(),
		judge.JobsAbandoned: s.waits / world.Parts() / 2,

		judge.DeletedInWalk: s.watches / 2,
		judge.EditedInWalk:  s.watches / 2,
		judge.PushedLate:    s.watches / 2,
		judge.PushedAgain:   s.rounds,
		judge.FailureHidden: s.waits / world.Parts(),
		judge.NotYetThere:   s.rounds,
		judge.WebhookFailed: s.rounds,
		judge.SetAside:      3 * s.rounds,
		judge.Redirected:    s.waits / world.Parts(),
	}
	if !s.short {
		least[judge.SubmitRepeated] = 1
	}
	if s.mirrors > 0 {
		least[movedIn], least[judge.Deletions], least[judge.PutBack] = s.watches/8, s.mirrors*s.rounds, s.mirrors*s.rounds/2
		for _, lie := range world.Lies() {
			least[lie] = s.rounds
		}
	}
	for _, b := range s.outages() {
		least[b.name] += s.rounds
	}
	for _, fault := range world.Faults() {
		least[fault.Name()] = s.waits / 10
	}
	for outcome, reasons := range map[spec.Outcome][]spec.Reason{
		spec.Satisfied:       {spec.ReasonState},
		spec.TargetFailed:    {spec.ReasonState},
		spec.HandedOff:       {spec.ReasonStalled},
		spec.BudgetExhausted: {spec.ReasonDeadline, spec.ReasonPolls, spec.ReasonRequests, spec.ReasonCost},
	} {
		for _, reason := range reasons {
			least[judge.Ending(outcome, reason)] = s.waits / world.Parts()
		}
	}
	return least
}
