package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	maxPathStates = 8
	// receiptMembers is the height of a receipt's table on a terminal, where the outcome should stay in sight.
	receiptMembers = 14
)

// report is a heading over rows of names and values.
type report struct{ strings.Builder }

func (s *report) row(name, value string) {
	if value != "" {
		fmt.Fprintf(&s.Builder, "  %-8s %s\n", name, text.Line(value))
	}
}

func (s *report) seen(last *spec.Observation, transitions []spec.Transition) {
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
	response := clause(last.HTTPStatus != 0, "HTTP %d", last.HTTPStatus)
	if last.Class == "" { // A watch's responses have no class.
		s.row("last", response)
		return
	}
	if response == last.State || last.HTTPStatus == 0 { // A health check's state is its HTTP status, or says why it has none.
		s.row("last", observed(last))
		return
	}
	s.row("last", observed(last)+", "+response)
}

func (s *report) job(job *spec.Job) {
	if job != nil {
		s.row("job", job.URL+clause(job.Abandoned, " (abandoned)"))
	}
}

func (s *report) feed(feed *spec.Feed) {
	if feed == nil {
		return
	}
	s.row("events", eventWords(feed))
	s.row("dropped", clause(feed.Dropped > 0, "%s, by select", quantity(feed.Dropped, "item")))
	s.row("quiet", fmt.Sprintf("%s, %s, %d not modified", quantity(feed.Duplicates, "duplicate"), quantity(feed.EmptyPolls, "empty poll"), feed.NotModified))
	polled := "no complete poll yet"
	if !feed.LastCompletePoll.IsZero() {
		polled = "last complete poll at " + timeWords(feed.LastCompletePoll)
	}
	s.row("polled", polled)
	if !feed.Watermark.IsZero() {
		s.row("read to", "watermark "+timeWords(feed.Watermark))
	}
}

func (s *report) spent(spent spec.Spent, budget spec.Budget) {
	words := strings.Join([]string{timeUsed(spent.Time.Std(), budget), count(spent.Polls, budget.Polls, "poll"), requestsUsed(spent, budget)}, ", ")
	if !spent.Exact {
		words += " (at most)"
	}
	s.row("spent", words)
}

func (s *report) timing(timing spec.Timing) {
	held := durationWords(timing.HeldFor.Std())
	s.row("timing", clauses(", ", clause(timing.LastRequest > 0, "last request took %s", timing.LastRequest), clause(held != "0s", "held back for %s in all", held)))
}

func (s *report) advice(advice *spec.Advice) {
	if advice != nil {
		s.row("advice", advice.Message)
	}
}

func (s *report) warnings(warnings []string) {
	for _, warning := range warnings {
		s.row("warning", warning)
	}
}

// Receipt writes how a run ended.
func (s Screen) Receipt(receipt spec.Receipt) error {
	var out report
	verdict := s.paint(outcomeColor(receipt.Outcome), text.Line(string(receipt.Outcome)))
	out.WriteString(verdict + text.Line(fmt.Sprintf(" (%s): %s", receipt.Reason, receipt.Message)) + "\n")
	out.row("id", receipt.ID)
	out.row("labels", labelWords(receipt.Labels))
	out.job(receipt.Job)
	out.seen(receipt.Last, receipt.Transitions)
	out.feed(receipt.Feed)
	out.spent(receipt.Spent, spec.Budget{})
	out.row("output", text.Value(receipt.Output))
	out.advice(receipt.Advice)
	out.warnings(receipt.Warnings)
	height := 0
	if s.Height != nil {
		height = receiptMembers
	}
	out.members(s, endedMembers(receipt), receipt.EndedAt, height)
	return s.write(out.String())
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
	var out report
	heading := s.paint(cyan, "running")
	if status.Paused {
		heading = s.paint(yellow, "paused")
	}
	if status.Unhealthy != "" {
		heading += ", " + s.paint(red, "unhealthy")
	}
	out.WriteString(heading + ": " + text.Line(status.Description) + "\n")
	out.row("id", status.ID)
	out.row("cause", status.Unhealthy)
	out.row("labels", labelWords(status.Labels))
	out.row("started", timeWords(status.StartedAt))
	out.job(status.Job)
	out.seen(status.Last, status.Transitions)
	out.feed(status.Feed)
	out.spent(status.Spent, status.Budget)
	out.timing(status.Timing)
	if status.Kind == spec.KindGroup {
		out.row("now", countMembers(status.Members))
	} else {
		out.row("now", nextPoll(status, now))
	}
	out.row("held by", status.Held)
	if refused := status.Refused; refused != nil {
		out.row("refused", fmt.Sprintf("event %s with key %q%s; \"pollkeeper skip\" drops it", refused.Event, refused.Key,
			clause(refused.Rejections > 0, ", rejected %s", quantity(refused.Rejections, "time"))))
	}
	if failure, ok := currentFailure(status); ok {
		out.row("trouble", failureWords(failure))
	}
	out.advice(status.Advice)
	out.warnings(status.Warnings)
	out.members(s, status.Members, now, 0)
	return s.write(out.String())
}

// currentFailure is the last failed attempt, unless a poll has been read since.
func currentFailure(status spec.Status) (spec.FailedAttempt, bool) {
	if len(status.Failures) == 0 {
		return spec.FailedAttempt{}, false
	}
	failure := status.Failures[len(status.Failures)-1]
	return failure, status.Last == nil || !status.Last.At.After(failure.At)
}

// Pushed writes what became of the items that a watch took.
func (s Screen) Pushed(items int, pushed spec.Pushed) error {
	words := fmt.Sprintf("%s: %d new, %s", quantity(items, "item"), pushed.Events, quantity(pushed.Duplicates, "duplicate"))
	if dropped := items - pushed.Events - pushed.Duplicates; dropped > 0 {
		words += fmt.Sprintf(", %d left out by select, changes or start", dropped)
	}
	return s.write(words + "\n")
}

// Replayed writes how many events a watch is to hand on again.
func (s Screen) Replayed(events int) error {
	return s.write(quantity(events, "event") + " to replay\n")
}

// Step writes what "apply" does to one watch.
func (s Screen) Step(action, id string) error {
	return s.write(fmt.Sprintf("%-6s %s\n", action, text.Line(id)))
}
