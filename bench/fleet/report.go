package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	header = "| Loop | Endpoints | Polls a second | Of those due | CPU a poll, ms (worker + server) | Events for 1,000 polls | Actions for 1,000 polls | Worker, MB | Delay, s (median, p99) |\n" +
		"|---|---|---|---|---|---|---|---|---|"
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
	var lines []string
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
