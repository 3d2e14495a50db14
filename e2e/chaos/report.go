package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/e2e/chaos/judge"
)

const examplesOfARule = 10

// report prints the verdict, and returns an error if any rule was broken.
func (r *rig) report(runs []judge.Run, s size) error {
	var violations []judge.Violation
	var latest time.Duration
	byScript := judge.Tally{}
	for _, run := range runs {
		r.counts.Add(run)
		r.counts[judge.HeldByFreeze] += len(run.HeldByFreezes(s.transit))
		own := judge.Check(run, s.transit)
		for _, v := range own {
			byScript[fmt.Sprintf("%s: %s", run.Script, v.Rule)]++
		}
		violations, latest = append(violations, own...), max(latest, run.Lateness(s.transit))
	}
	minimums := s.minimums()
	violations = append(violations, r.counts.Shortfalls(minimums)...)

	lines := []string{"what happened, and the least that must:"}
	for _, name := range slices.Sorted(maps.Keys(r.counts)) {
		lines = append(lines, fmt.Sprintf("  %-36s %6d %6d", name, r.counts[name], minimums[name]))
	}
	r.log.Print(strings.Join(lines, "\n"))
	r.log.Printf("the latest request came %s past its deadline, and %s is allowed for transit", latest, s.transit)
	r.log.Print("what must not happen:\n", describe(violations))
	if len(violations) == 0 {
		return nil
	}
	lines = []string{"violations by kind of job or feed:"}
	for _, name := range slices.Sorted(maps.Keys(byScript)) {
		lines = append(lines, fmt.Sprintf("  %-52s %6d", name, byScript[name]))
	}
	r.log.Print(strings.Join(lines, "\n"))
	ledger, err := json.MarshalIndent(runs, "", " ")
	return errors.Join(fmt.Errorf("%d violations", len(violations)), err, os.WriteFile(filepath.Join(r.dir, "ledger.json"), ledger, 0o600))
}

func describe(violations []judge.Violation) string {
	var lines []string
	for _, rule := range judge.Rules() {
		own := slices.DeleteFunc(slices.Clone(violations), func(v judge.Violation) bool { return v.Rule != rule })
		lines = append(lines, fmt.Sprintf("  %-36s %6d", rule, len(own)))
		for _, v := range own[:min(len(own), examplesOfARule)] {
			lines = append(lines, fmt.Sprintf("    %s: %s", v.Run, v.Detail))
		}
	}
	return strings.Join(lines, "\n")
}
