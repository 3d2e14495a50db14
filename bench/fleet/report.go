package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	header = "| Loop | Endpoints | Polls a second | Of those due | CPU a poll, ms (worker + server) | Events for 1,000 polls | Actions for 1,000 polls | Worker, MB | Delay, s (median, p99) |\n" +
		"|---|---|---|---|---|---|---|---|---|"
	// Memory is flat if its last quarter's peak is within this factor of its second quarter's.
	flatGrowth = 1.1
	// longRun is the shortest window, in seconds, that the targets take as the long run.
	longRun     = 599
	notMeasured = "not measured"
)

var headings = map[string]string{
	caseSmall:  "100 endpoints at 1 s",
	caseMain:   "1,000 endpoints at 1 s",
	caseMax:    "The most endpoints found to hold at 1 s",
	caseSlow:   "1,000 endpoints at 60 s",
	caseMemory: "1,000 endpoints at 1 s, the long run",
}

func (r row) line() string {
	if r.Skipped != "" {
		return fmt.Sprintf("| %s | %d | %s | | | | | | |", titles[r.Loop], r.Endpoints, r.Skipped)
	}
	delay, note := notMeasured, ""
	if r.Delay != nil {
		delay = fmt.Sprintf("%.2f, %.2f", r.Delay.Median, r.Delay.P99)
	}
	if r.Note != "" {
		note = " (" + r.Note + ")"
	}
	return fmt.Sprintf("| %s | %d%s | %.1f | %.1f%% | %.2f (%.2f + %.2f) | %.0f | %.0f | %.0f | %s |", titles[r.Loop], r.Endpoints, note,
		float64(r.Polls)/r.Seconds, 100*r.Share, r.cpu(), r.WorkerMS, r.ServerMS, r.Events, r.Actions, slices.Max(r.MemoryMB), delay)
}

func (rs rows) markdown() string {
	lines := []string{"### Targets, for 1,000 waits at 1 s\n\n| | Target | Measured | Verdict |\n|---|---|---|---|"}
	for _, t := range rs.targets() {
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s |", t.name, t.goal, t.measured, t.verdict))
	}
	for _, name := range caseNames {
		if len(rs.of(name)) > 0 {
			lines = append(lines, "\n### "+headings[name]+"\n\n"+header)
		}
		for _, r := range rs.of(name) {
			lines = append(lines, r.line())
		}
	}
	ours, found := rs.find(caseSlow, loopPollkeeper)
	if retry, ok := rs.find(caseSlow, loopRetry); ok && found {
		lines = append(lines, fmt.Sprintf("\nAt 60 s Pollkeeper takes %.1f times the CPU and %.1f times the actions of activity retry.",
			ours.cpu()/retry.cpu(), ours.Actions/retry.Actions))
	}
	return strings.Join(lines, "\n") + "\n"
}

type target struct{ name, goal, measured, verdict string }

func (t *target) judge(met bool, format string, args ...any) {
	if t.measured, t.verdict = fmt.Sprintf(format, args...), "missed"; met {
		t.verdict = "met"
	}
}

// targets judges by the long run, since only that one sees shifts end and begin. Without it, some verdicts are provisional.
func (rs rows) targets() []target {
	all := []target{
		{"Polls held", "95% or more of those due", "", notMeasured},
		{"CPU a poll", "15 times less than timer and activity; at most 1.5 times the heartbeating loop", "", notMeasured},
		{"History events a quiet poll", "under 0.2", "", notMeasured},
		{"Worker memory", "under 300 MB, and flat over 10 minutes", "", notMeasured},
		{"State change to receipt", "p99 within the interval plus 1 s", "", notMeasured},
	}
	polls, cpu, events, memory, receipt := &all[0], &all[1], &all[2], &all[3], &all[4]
	ours, ok := rs.find(caseMemory, loopPollkeeper)
	long := ok && ours.Seconds >= longRun
	if !long {
		if ours, ok = rs.find(caseMain, loopPollkeeper); !ok {
			return all
		}
	}
	polls.judge(ours.Share >= keepUpShare, "%.1f%%", 100*ours.Share)
	timer, found := rs.find(caseMain, loopTimer)
	if beat, ok := rs.find(caseMain, loopHeartbeat); ok && found {
		less, more := timer.cpu()/ours.cpu(), ours.cpu()/beat.cpu()
		cpu.judge(less >= 15 && more <= 1.5, "%.2f ms: %.1f times less; %.2f times", ours.cpu(), less, more)
	}
	events.judge(ours.Events < 200, "%.3f", ours.Events/1000)
	quarter := len(ours.MemoryMB) / 4
	peak, early, late := slices.Max(ours.MemoryMB), slices.Max(ours.MemoryMB[quarter:2*quarter]), slices.Max(ours.MemoryMB[3*quarter:])
	memory.judge(peak < 300 && late <= early*flatGrowth, "peak %.0f MB; %.0f in the second quarter, %.0f in the last", peak, early, late)
	if ours.Delay != nil {
		receipt.judge(ours.Delay.P99 <= 2, "%.2f s", ours.Delay.P99)
	}
	for _, t := range []*target{cpu, events, memory} {
		if !long && t.measured != "" {
			t.verdict = "provisionally " + t.verdict + ", without the long run"
		}
	}
	return all
}
