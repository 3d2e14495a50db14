package workflows

import (
	"fmt"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

// maxMembersShown keeps the details short, because the Web UI sends them in a URL to be rendered.
const maxMembersShown = 30

// members lists a group's members by name: those in trouble, then the others that run, then those that need nothing.
func (d *details) members(v view) {
	if len(v.names) == 0 {
		return
	}
	var troubled, running, done []string
	ended, satisfied := 0, 0
	for _, name := range v.names {
		receipt, report, line := v.Members[name].Receipt, v.troubles[name], text.Code(name)+": "
		if receipt != nil {
			ended++
		}
		switch {
		case receipt == nil && report.Number >= maxTroubleReports:
			troubled = append(troubled, line+"running, and often in trouble; see its own page")
		case receipt == nil && report.Trouble != "":
			troubled = append(troubled, line+text.Code(report.Trouble)+" since "+clockTime(report.Since))
		case receipt == nil:
			running = append(running, line+"running")
		case receipt.Outcome == spec.Satisfied:
			satisfied++
			done = append(done, line+"satisfied")
		case receipt.Outcome == spec.Cancelled:
			done = append(done, line+"cancelled")
		default:
			troubled = append(troubled, line+text.Code(fmt.Sprintf("%s (%s)", receipt.Outcome, receipt.Reason)))
		}
	}
	d.row("Members", "%d running, %d satisfied, %d ended otherwise", len(v.names)-ended, satisfied, ended-satisfied)
	lines := slices.Concat(troubled, running, done)
	if more := len(lines) - maxMembersShown; more > 0 {
		lines = append(lines[:maxMembersShown], fmt.Sprintf("and %d more", more))
	}
	for _, line := range lines {
		d.WriteString("- " + line + "\n") // the Web UI runs the items of a nested list together
	}
}
