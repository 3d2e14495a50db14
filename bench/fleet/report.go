package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	header = "| Loop | Endpoints | Polls a second | Of those due | CPU a poll, ms (worker + server) | Events for 1,000 polls | Actions for 1,000 polls | History a year, MB | Worker, MB | Delay, s (median, p99) |\n" +
		"|---|---|---|---|---|---|---|---|---|---|"
	killHeader  = "| Loop | Runs on the worker | Polled again | The first, s | The last, s |\n|---|---|---|---|---|"
	notMeasured = "not measured"
)

var headings = map[string]string{
	caseSmall:     "100 endpoints at 1 s",
	caseMain:      "1,000 endpoints at 1 s",
	caseLarge:     "3,000 waits at 1 s",
	caseSlow:      "2,000 feeds at 60 s",
	caseSlowLarge: "10,000 watches at 60 s",
	caseKill:      "One of two workers is killed",
}

func (r row) line() string {
	if r.Skipped != "" {
		return fmt.Sprintf("| %s | %d | %s | | | | | | | |", titles[r.Loop], r.Endpoints, r.Skipped)
	}
	if r.Recovery != nil {
		return fmt.Sprintf("| %s | %d | %d | %.1f | %.1f |", titles[r.Loop], r.Endpoints, r.Recovery.Runs, r.Recovery.First, r.Recovery.Last)
	}
	delay, note := notMeasured, ""
	if r.Delay != nil {
		delay = fmt.Sprintf("%.2f, %.2f", r.Delay.Median, r.Delay.P99)
	}
	if r.Note != "" {
		note = " (" + r.Note + ")"
	}
	c := r.full()
	return fmt.Sprintf("| %s | %d%s | %.1f | %.1f%% | %.2f (%.2f + %.2f) | %.0f | %.1f | %.1f | %.0f | %s |", titles[r.Loop], r.Endpoints, note,
		float64(r.Polls)/r.Seconds, 100*r.Share, c.cpu(), c.WorkerMS, c.ServerMS, 1000*c.Events, 1000*c.Actions, r.yearMB(), slices.Max(r.MemoryMB), delay)
}

func (rs rows) markdown() string {
	var lines []string
	for _, name := range caseNames {
		if len(rs.of(name)) == 0 {
			continue
		}
		columns := header
		if name == caseKill {
			columns = killHeader
		}
		lines = append(lines, "\n### "+headings[name]+"\n\n"+columns)
		for _, r := range rs.of(name) {
			lines = append(lines, r.line())
		}
		lines = append(lines, rs.remarks(name)...)
	}
	return strings.Join(lines, "\n") + "\n"
}

// remarks gives the end of a shift that a case's figures include, and compares Pollkeeper with the usual loop for that interval.
func (rs rows) remarks(name string) (lines []string) {
	ours, found := rs.find(name, loopPollkeeper)
	if !found || ours.End == nil {
		return nil
	}
	lines = append(lines, fmt.Sprintf("\nThe end of a shift takes %.1f ms, %.1f actions and %.1f kB of history, shared among %.0f polls.",
		ours.End.cpu(), ours.End.Actions, ours.End.Bytes/1000, pollsOfAShift(shapes[name].every)))
	usual := loopTimer
	if shapes[name].feeds {
		usual = loopRetry
	}
	if other, ok := rs.find(name, usual); ok {
		lines = append(lines, fmt.Sprintf("%s takes %.1f times the CPU a poll of Pollkeeper.", titles[usual], other.cpu()/ours.full().cpu()))
	}
	return lines
}
