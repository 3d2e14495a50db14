package workflows

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// details is the Markdown that the Web UI shows of a run. Words from a user or an API go in code spans, where no markup is live.
type details struct{ strings.Builder }

func (d *details) row(name, format string, args ...any) {
	fmt.Fprintf(&d.Builder, "- **%s:** %s\n", name, fmt.Sprintf(format, args...))
}

func (d *details) quote(name, words string) {
	if words != "" {
		d.row(name, "%s", text.Code(words))
	}
}

func (d *details) when(name string, t time.Time) {
	if !t.IsZero() {
		d.row(name, "%s", clockTime(t))
	}
}

func clockTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// detailsOf describes a run as of its last workflow task.
func detailsOf(status spec.Status, asOf time.Time) string {
	var d details
	d.quote(strings.ToUpper(string(status.Kind[:1]))+string(status.Kind[1:]), status.Description)
	if receipt := status.Receipt; receipt != nil {
		d.row("Outcome", "%s (%s)", text.Code(string(receipt.Outcome)), text.Code(string(receipt.Reason)))
		d.quote("Message", receipt.Message)
	}
	if last := status.Last; last != nil && last.Class != "" {
		d.observation(last)
	}
	d.job(status.Job)
	d.feed(status)
	d.members(status.Members)
	d.row("Spent", "%s", spending(status))
	if status.Receipt == nil {
		d.when("Deadline", status.Deadline)
		d.when("Next poll", status.NextPollAt)
		d.quote("Held by", status.Held)
		if n := len(status.Failures); n > 0 {
			d.row("Last failure", "%s at %s", text.Code(status.Failures[n-1].Cause), clockTime(status.Failures[n-1].At))
		}
	}
	for _, warning := range status.Warnings {
		d.quote("Warning", warning)
	}
	d.when("As of", asOf)
	if status.Receipt == nil && !status.NextPollAt.IsZero() && status.NextPollAt.Sub(asOf) <= meter.MaxShiftGap {
		d.WriteString("\nPolls that change nothing may have followed; `pollkeeper status` counts them.\n")
	}
	return d.String()
}

func (d *details) observation(last *spec.Observation) {
	if state := text.Code(last.State); state != "" {
		d.row("State", "%s (%s)", state, last.Class)
	} else {
		d.row("State", "%s", last.Class)
	}
	var progress string
	if json.Unmarshal(last.Progress, &progress) != nil { // only a string reads better decoded
		progress = string(last.Progress)
	}
	d.quote("Progress", progress)
}

func (d *details) job(job *spec.Job) {
	if job == nil {
		return
	}
	if url := text.Code(text.Clip(weburl.Display(job.URL), 200)); job.Abandoned {
		d.row("Job", "%s, abandoned", url)
	} else {
		d.row("Job", "%s", url)
	}
}

func (d *details) feed(status spec.Status) {
	feed := status.Feed
	if feed == nil {
		return
	}
	if status.Unhealthy != "" {
		d.row("Health", "unhealthy, %s", text.Code(status.Unhealthy))
	} else if status.Receipt == nil {
		d.row("Health", "healthy")
	}
	d.row("Events", "%s, %s", eventCounts(feed), counted(feed.Duplicates, 0, "duplicate"))
	if refused := status.Refused; refused != nil {
		d.row("Refused", "event %s with key %s: %s", text.Code(refused.Event), text.Code(refused.Key), text.Code(refused.Cause))
	}
	if feed.Unexpanded > 0 {
		d.row("To expand", "%s", counted(feed.Unexpanded, 0, "item"))
	}
	d.when("Watermark", feed.Watermark)
	d.when("Last complete poll", feed.LastCompletePoll)
	if status.Advice != nil {
		d.quote("Advice", status.Advice.Message)
	}
}

func (d *details) members(members map[string]spec.Status) {
	ended, satisfied := 0, 0
	//workflowcheck:ignore
	for _, member := range members { // the order of a count does not matter
		if member.Receipt != nil {
			ended++
			if member.Receipt.Outcome == spec.Satisfied {
				satisfied++
			}
		}
	}
	if len(members) > 0 {
		d.row("Members", "%d running, %d satisfied, %d ended otherwise", len(members)-ended, satisfied, ended-satisfied)
	}
}

func spending(status spec.Status) string {
	spent, budget := status.Spent, status.Budget
	parts := []string{
		outOf(spec.Duration(spent.Time.Std().Round(time.Second)), budget.Time),
		counted(spent.Polls, budget.Polls, "poll"),
		counted(spent.Requests, budget.Requests, "request"),
	}
	if spent.Cost > 0 || budget.Cost > 0 {
		parts = append(parts, "cost "+outOf(spent.Cost, budget.Cost))
	}
	if !spent.Exact {
		parts[1] = "at most " + parts[1]
	}
	return strings.Join(parts, ", ")
}

func counted(spent, budget int, noun string) string {
	if max(spent, budget) != 1 {
		noun += "s"
	}
	return outOf(spent, budget) + " " + noun
}

func outOf[N spec.Duration | int | float64](spent, budget N) string {
	if budget == 0 {
		return fmt.Sprint(spent)
	}
	return fmt.Sprintf("%v of %v", spent, budget)
}
