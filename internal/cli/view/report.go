package view

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	maxPathStates = 8
	// receiptMembers is the height of a receipt's table on a terminal, where the verdict should stay in sight.
	receiptMembers = 14
)

// sheet is a heading over rows of names and values.
type sheet struct{ strings.Builder }

func (s *sheet) row(name, value string) {
	if value != "" {
		fmt.Fprintf(&s.Builder, "  %-8s %s\n", name, text.Line(value))
	}
}

func (s *sheet) seen(last *spec.Observation, transitions []spec.Transition) {
	var states []string
	if len(transitions) > maxPathStates {
		states, transitions = []string{"…"}, transitions[len(transitions)-maxPathStates:]
	}
	for _, transition := range transitions {
		if transition.State == "" {
			transition.State = string(transition.Class)
		}
		states = append(states, text.Clip(transition.State, maxStateBytes))
	}
	s.row("states", strings.Join(states, " → "))
	if last == nil {
		return
	}
	response := "no response"
	if last.HTTPStatus != 0 {
		response = fmt.Sprintf("HTTP %d", last.HTTPStatus)
	}
	if last.Class == "" { // as in a watch
		s.row("last", response)
		return
	}
	if response == last.State { // as in a health check
		s.row("last", observed(last))
		return
	}
	s.row("last", observed(last)+", "+response)
}

func (s *sheet) feed(feed *spec.Feed) {
	if feed == nil {
		return
	}
	s.row("events", eventWords(feed))
	s.row("quiet", fmt.Sprintf("%s, %s, %d not modified", count(feed.Duplicates, 0, "duplicate"), count(feed.EmptyPolls, 0, "empty poll"), feed.NotModified))
	polled := "no complete poll yet"
	if !feed.LastCompletePoll.IsZero() {
		polled = "last complete poll at " + moment(feed.LastCompletePoll)
	}
	s.row("polled", polled)
	if !feed.Watermark.IsZero() {
		s.row("read to", "watermark "+moment(feed.Watermark))
	}
}

func (s *sheet) spent(spent spec.Spent, budget spec.Budget) {
	words := strings.Join([]string{timeUsed(spent.Time.Std(), budget), count(spent.Polls, budget.Polls, "poll"), requestsUsed(spent, budget)}, ", ")
	if !spent.Exact {
		words += " (at most)"
	}
	s.row("spent", words)
}

func (s *sheet) advice(advice *spec.Advice) {
	if advice != nil {
		s.row("advice", advice.Message)
	}
}

func (s *sheet) warnings(warnings []string) {
	for _, warning := range warnings {
		s.row("warning", warning)
	}
}

// Receipt writes how a run ended.
func (s Screen) Receipt(receipt spec.Receipt) error {
	var page sheet
	verdict := s.paint(outcomeColor(receipt.Outcome), text.Line(string(receipt.Outcome)))
	page.WriteString(verdict + text.Line(fmt.Sprintf(" (%s): %s", receipt.Reason, receipt.Message)) + "\n")
	page.row("id", receipt.ID)
	page.row("labels", labelWords(receipt.Labels))
	page.seen(receipt.Last, receipt.Transitions)
	page.feed(receipt.Feed)
	page.spent(receipt.Spent, spec.Budget{})
	page.row("output", valueWords(receipt.Output))
	page.advice(receipt.Advice)
	page.warnings(receipt.Warnings)
	height := 0
	if s.Height != nil {
		height = receiptMembers
	}
	page.members(s, endedMembers(receipt), receipt.EndedAt, height)
	_, err := io.WriteString(s.Out, page.String())
	return err
}

func outcomeColor(outcome spec.Outcome) color {
	switch outcome {
	case spec.Satisfied:
		return green
	case spec.HandedOff, spec.Cancelled:
		return yellow
	}
	return red
}

// Status writes a run as it stands, or its receipt if it has ended.
func (s Screen) Status(status spec.Status, now time.Time) error {
	if status.Receipt != nil {
		return s.Receipt(*status.Receipt)
	}
	var page sheet
	heading := s.paint(cyan, "running")
	if status.Paused {
		heading = s.paint(yellow, "paused")
	}
	if status.Unhealthy != "" {
		heading += ", " + s.paint(red, "unhealthy")
	}
	page.WriteString(heading + ": " + text.Line(status.Description) + "\n")
	page.row("id", status.ID)
	page.row("cause", status.Unhealthy)
	page.row("labels", labelWords(status.Labels))
	page.row("started", moment(status.StartedAt))
	page.seen(status.Last, status.Transitions)
	page.feed(status.Feed)
	page.spent(status.Spent, status.Budget)
	if status.Kind == spec.KindGroup {
		page.row("now", tally(status.Members))
	} else {
		page.row("now", nextPoll(status, now))
	}
	page.row("held by", status.Held)
	if failure, ok := currentFailure(status); ok {
		page.row("trouble", failureWords(failure))
	}
	page.advice(status.Advice)
	page.warnings(status.Warnings)
	page.members(s, status.Members, now, 0)
	_, err := io.WriteString(s.Out, page.String())
	return err
}

// currentFailure is the last failed attempt, unless a poll has been read since.
func currentFailure(status spec.Status) (spec.FailedAttempt, bool) {
	if len(status.Failures) == 0 {
		return spec.FailedAttempt{}, false
	}
	failure := status.Failures[len(status.Failures)-1]
	return failure, status.Last == nil || !status.Last.At.After(failure.At)
}
