package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	maxStateBytes = 60
	dateAndTime   = "2006-01-02 15:04:05 MST"
)

// durationWords rounds d to seconds, or to tenths of a second if it is short.
func durationWords(d time.Duration) string {
	unit := time.Second
	if d < 10*time.Second {
		unit = 100 * time.Millisecond
	}
	return spec.Duration(max(d, 0).Round(unit)).String()
}

func timeWords(t time.Time) string { return t.Local().Format(dateAndTime) }

// stateWords returns words such as "running (pending)", or the class alone if the state adds nothing.
func stateWords(class spec.Class, state string) string {
	if state == "" || strings.EqualFold(state, string(class)) {
		return text.Line(string(class))
	}
	return fmt.Sprintf("%s (%s)", text.Clip(state, maxStateBytes), text.Line(string(class)))
}

func observed(last *spec.Observation) string {
	words := stateWords(last.Class, last.State)
	if progress := text.Value(last.Progress); progress != "" {
		words += ", progress " + text.Clip(progress, maxStateBytes)
	}
	return words
}

func timeUsed(elapsed time.Duration, budget spec.Budget) string {
	if budget.Time > 0 {
		return durationWords(elapsed) + " of " + budget.Time.String()
	}
	return durationWords(elapsed)
}

// requestsUsed returns words such as "4/500 requests", with their cost if they have one.
func requestsUsed(spent spec.Spent, budget spec.Budget) string {
	words := count(spent.Requests, budget.Requests, "request")
	if spent.Cost > 0 || budget.Cost > 0 {
		words += ", cost " + strconv.FormatFloat(spent.Cost, 'f', -1, 64)
	}
	if budget.Cost > 0 {
		words += "/" + strconv.FormatFloat(budget.Cost, 'f', -1, 64)
	}
	return words
}

func count(used, limit int, noun string) string {
	if limit > 0 {
		return fmt.Sprintf("%d/%d %ss", used, limit, noun)
	}
	return quantity(used, noun)
}

func nextPoll(status spec.Status, now time.Time) string {
	switch left := status.NextPollAt.Sub(now); {
	case status.Job != nil && status.Job.Abandoning:
		return "abandoning the job"
	case status.NextPollAt.IsZero():
		return "no poll due"
	case left > 0:
		return "next " + cmp.Or(clause(status.Submitting, "submit"), "poll") + " in " + durationWords((left + time.Second - 1).Truncate(time.Second))
	case status.Submitting:
		return "submitting the job"
	}
	return "polling"
}

func failureWords(failure spec.FailedAttempt) string {
	return fmt.Sprintf("attempt %d failed: %s; next try in %s", failure.Attempt, text.Line(failure.Cause), durationWords(failure.Delay.Std()))
}

func eventWords(feed *spec.Feed) string {
	return fmt.Sprintf("%d delivered, %d pending", feed.Delivered, feed.Pending) +
		clause(feed.Rejected > 0, ", %d rejected", feed.Rejected) + clause(feed.Skipped > 0, ", %d skipped", feed.Skipped) +
		clause(feed.Unexpanded > 0, ", %d to expand", feed.Unexpanded)
}

func labelWords(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return strings.Join(pairs, ", ")
}

// clause returns a phrase, or "" if it does not apply.
func clause(applies bool, format string, args ...any) string {
	if !applies {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// clauses joins the phrases that are not empty.
func clauses(separator string, phrases ...string) string {
	var kept []string
	for _, phrase := range phrases {
		if phrase != "" {
			kept = append(kept, phrase)
		}
	}
	return strings.Join(kept, separator)
}

func commaList[T any](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return strings.Join(words, ", ")
}

func quantity[N int | int64](n N, noun string) string {
	return fmt.Sprintf("%d %s%s", n, noun, clause(n != 1, "s"))
}
