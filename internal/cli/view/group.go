package view

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

// condition is how a member is doing. When not all members fit the screen, those that come first here are shown.
type condition int

const (
	unsatisfied condition = iota
	troubled
	waiting
	satisfied
	cancelled
)

func conditionOf(member spec.Status) condition {
	if receipt := member.Receipt; receipt != nil {
		switch receipt.Outcome {
		case spec.Satisfied:
			return satisfied
		case spec.Cancelled:
			return cancelled
		}
		return unsatisfied
	}
	_, failing := currentFailure(member)
	if last := member.Last; failing || member.Paused || last != nil && (last.Class == spec.ClassBlocked || last.Class == spec.ClassUnknown) {
		return troubled
	}
	return waiting
}

func (s condition) color() color { return [...]color{red, yellow, cyan, green, yellow}[s] }

// countMembers returns words such as "2 satisfied, 5 waiting".
func countMembers(members map[string]spec.Status) string {
	counts := map[condition]int{}
	for _, member := range members {
		counts[conditionOf(member)]++
	}
	var parts []string
	add := func(n int, word string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, word))
		}
	}
	add(counts[satisfied], "satisfied")
	add(counts[unsatisfied], "not satisfied")
	add(counts[cancelled], "cancelled")
	add(counts[waiting]+counts[troubled], "waiting")
	return strings.Join(parts, ", ")
}

var digits = regexp.MustCompile(`\d+`)

// inOrder returns the members' names, with job-2 before job-10.
func inOrder(members map[string]spec.Status) []string {
	keys := map[string]string{}
	for name := range members {
		keys[name] = digits.ReplaceAllStringFunc(name, func(number string) string { return fmt.Sprintf("%020s", number) })
	}
	return slices.SortedFunc(maps.Keys(members), func(a, b string) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
}

// memberTable returns a table of at most height lines and width columns. A limit of 0 is none.
func (s Screen) memberTable(members map[string]spec.Status, now time.Time, width, height int) []string {
	names, hidden := inOrder(members), map[string]spec.Status{}
	if height > 0 && len(names) >= height {
		ranked := slices.Clone(names)
		slices.SortStableFunc(ranked, func(a, b string) int { return cmp.Compare(conditionOf(members[a]), conditionOf(members[b])) })
		for _, name := range ranked[max(height-2, 0):] {
			hidden[name] = members[name]
		}
	}
	rows := [][]string{{"NAME", "STATE", "CLASS", "PROGRESS", "POLLS", "NOW"}}
	for _, name := range names {
		if _, isHidden := hidden[name]; !isHidden {
			rows = append(rows, s.memberRow(name, members[name], now))
		}
	}
	lines := columns(rows, width)
	if len(hidden) > 0 {
		lines = append(lines, fit(fmt.Sprintf("… and %d more: %s", len(hidden), countMembers(hidden)), width))
	}
	return lines
}

func (s Screen) memberRow(name string, member spec.Status, now time.Time) []string {
	last := cmp.Or(member.Last, &spec.Observation{})
	return []string{
		text.Line(name),
		cmp.Or(text.Clip(last.State, maxStateBytes), "-"),
		s.paint(conditionOf(member).color(), cmp.Or(text.Line(string(last.Class)), "-")),
		cmp.Or(text.Clip(text.Value(last.Progress), maxStateBytes), "-"),
		strconv.Itoa(member.Spent.Polls),
		text.Line(activityWords(member, now)),
	}
}

// activityWords says how a member ended, or what comes before its next poll.
func activityWords(member spec.Status, now time.Time) string {
	failure, failing := currentFailure(member)
	switch {
	case member.Receipt != nil:
		return endWords(member.Receipt)
	case member.ID == "":
		return "no status yet"
	case member.Paused:
		return "paused"
	case member.Held != "":
		return "held " + durationWords(member.NextPollAt.Sub(now).Round(time.Second)) + ": " + member.Held
	case failing:
		return fmt.Sprintf("attempt %d: %s", failure.Attempt, text.Clip(failure.Cause, maxCauseBytes))
	}
	return nextPoll(member, now)
}

func endWords(receipt *spec.Receipt) string {
	needsReason := receipt.Outcome != spec.Satisfied && receipt.Outcome != spec.Cancelled
	return string(receipt.Outcome) + clause(needsReason, " (%s)", receipt.Reason) + clause(receipt.Job != nil && receipt.Job.Abandoned, ", job abandoned")
}

// liveTable leaves the screen's last line free, as a line that has scrolled away cannot be erased.
func (s Screen) liveTable(group spec.Status, now time.Time) []string {
	width, height := s.Width()-margin, s.Height()-1
	used := timeUsed(now.Sub(group.StartedAt).Truncate(time.Second), group.Budget) + ", " + requestsUsed(group.Spent, group.Budget)
	summary := fit(s.paint(cyan, countMembers(group.Members))+" · "+used, width)
	if height < 4 {
		return []string{summary}
	}
	return append(s.memberTable(group.Members, now, width, height-1), summary)
}

// memberEvents gives what has happened to each member, oldest first.
func memberEvents(members map[string]spec.Status) []logLine {
	var events []logLine
	for _, name := range inOrder(members) {
		own := history(members[name])
		// Those two outcomes only repeat the last transition.
		if receipt := members[name].Receipt; receipt != nil && receipt.Outcome != spec.Satisfied && receipt.Outcome != spec.TargetFailed {
			own = append(own, logLine{receipt.EndedAt.UnixNano(), endWords(receipt)})
		}
		for _, e := range own {
			events = append(events, logLine{e.at, name + ": " + e.words})
		}
	}
	slices.SortStableFunc(events, func(a, b logLine) int { return cmp.Compare(a.at, b.at) })
	return events
}

// memberWarnings gives each warning once, with the members that have it.
func memberWarnings(members map[string]spec.Status) []string {
	var order []string
	affected := map[string][]string{}
	for _, name := range inOrder(members) {
		for _, warning := range members[name].Warnings {
			if affected[warning] = append(affected[warning], name); len(affected[warning]) == 1 {
				order = append(order, warning)
			}
		}
	}
	for i, warning := range order {
		who := affected[warning][0]
		if others := len(affected[warning]) - 1; others > 0 {
			who += fmt.Sprintf(" and %d more", others)
		}
		order[i] = who + ": " + warning
	}
	return order
}

// endedMembers turns the members' receipts into statuses, so that one table serves running and ended groups.
func endedMembers(group spec.Receipt) map[string]spec.Status {
	members := map[string]spec.Status{}
	for name, receipt := range group.Members {
		members[name] = spec.Status{Last: receipt.Last, Spent: receipt.Spent, Warnings: receipt.Warnings, Receipt: &receipt}
	}
	return members
}

// members ends a group's report with its members' outputs and warnings, and their table.
func (s *report) members(screen Screen, members map[string]spec.Status, now time.Time, height int) {
	if len(members) == 0 {
		return
	}
	for _, name := range inOrder(members) {
		if receipt := members[name].Receipt; receipt != nil && text.Value(receipt.Output) != "" {
			s.row("output", name+": "+text.Value(receipt.Output))
		}
	}
	s.warnings(memberWarnings(members))
	s.WriteString("\n" + strings.Join(screen.memberTable(members, now, 0, height), "\n") + "\n")
}
