package workflows

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// view is what a run knows of itself when it writes its details.
type view struct {
	spec.Status
	poll       spec.Poll
	failing    []problem
	requesting bool // an activity is running, and the workflow has yet to hear what it spends
	inShift    bool // that activity is a shift, which may go on for hours

	names    []string                 // of a group's members, sorted
	troubles map[string]troubleReport // by member
}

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

// detailsOf describes a run. The text stands until the next workflow task, so it has only what stays true until then, or is dated.
func detailsOf(v view, now time.Time) string {
	var d details
	d.quote(strings.ToUpper(string(v.Kind[:1]))+string(v.Kind[1:]), v.Description)
	receipt := v.Receipt
	if receipt != nil {
		d.row("Outcome", "%s (%s)", text.Code(string(receipt.Outcome)), text.Code(string(receipt.Reason)))
		d.quote("Message", receipt.Message)
	} else {
		d.health(v)
	}
	d.observation(v.Status)
	d.job(v.Job)
	d.feed(v, now)
	if receipt != nil {
		d.row("Spent", "%s, %s", outOf(spec.Duration(receipt.Spent.Time.Std().Round(time.Second)), v.Budget.Time), spending(receipt.Spent, v.Budget))
	} else {
		d.schedule(v, now)
	}
	for _, warning := range v.Warnings {
		d.quote("Warning", warning)
	}
	d.members(v)
	if receipt == nil && v.inShift {
		d.WriteString("\nPolls that change nothing are not counted here; `pollkeeper status` counts them.\n")
	}
	return d.String()
}

// health says how a running watch is doing, and what fails in a watch or a wait.
func (d *details) health(v view) {
	if v.Kind == spec.KindWatch {
		switch class := healthOf(v.Paused, v.Unhealthy != "", len(v.failing) > 0, v.Last != nil); {
		case class == "":
			d.row("Health", "not known, as no poll has been answered yet")
		case class == failing:
			first := slices.MinFunc(v.failing, func(a, b problem) int { return a.since.Compare(b.since) })
			d.row("Health", "failing since %s", clockTime(first.since))
		case class == unhealthy:
			d.row("Health", "unhealthy, %s", text.Code(v.Unhealthy))
		case v.Unhealthy != "":
			d.row("Health", "%s; also unhealthy, %s", class, text.Code(v.Unhealthy))
		default:
			d.row("Health", "%s", class)
		}
	}
	for _, a := range v.failing {
		if !strings.HasPrefix(v.Unhealthy, a.what) {
			d.row("Trouble", "%s since %s: %s", a.what, clockTime(a.since), text.Code(a.cause))
		}
	}
	if n := len(v.Failures); n > 0 && len(v.failing) == 0 {
		d.row("Last failure", "%s at %s", text.Code(v.Failures[n-1].Cause), clockTime(v.Failures[n-1].At))
	}
}

func (d *details) observation(status spec.Status) {
	last := status.Last
	if last == nil || last.Class == "" {
		return
	}
	state := string(last.Class)
	if code := text.Code(last.State); code != "" {
		state = code + " (" + state + ")"
	}
	if n := len(status.Transitions); n > 0 {
		state += " since " + clockTime(status.Transitions[n-1].At)
	}
	d.row("State", "%s", state)
	d.quote("Progress", text.Value(last.Progress))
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

func (d *details) feed(v view, now time.Time) {
	feed := v.Feed
	if feed == nil {
		return
	}
	d.row("Events", "%s", eventCounts(feed))
	if refused := v.Refused; refused != nil {
		d.row("Refused", "event %s with key %s: %s", text.Code(refused.Event), text.Code(refused.Key), text.Code(refused.Cause))
	}
	if feed.Unexpanded > 0 {
		d.row("To expand", "%s", counted(feed.Unexpanded, 0, "item"))
	}
	if !v.inShift { // each quiet poll may move these
		d.row("Duplicates", "%d", feed.Duplicates)
		d.when("Watermark", feed.Watermark)
		d.when("Last complete poll", feed.LastCompletePoll)
	}
	if v.Advice != nil {
		d.quote("Advice as of "+clockTime(now), v.Advice.Message) // it has counts
	}
}

// schedule says when a running wait or watch polls and what it may spend. A group has only its deadline, since its members do the spending.
func (d *details) schedule(v view, now time.Time) {
	if v.Kind != spec.KindGroup {
		if v.poll.Growth > 1 && v.poll.Max > v.poll.Every {
			d.row("Interval", "%s, growing to %s", v.poll.Every, v.poll.Max)
		} else {
			d.row("Interval", "%s", v.poll.Every)
		}
		switch {
		case v.inShift:
			d.row("Polling", "quietly, at that interval")
			d.budget(v.Budget)
		case v.requesting:
			d.row("Polling", "a request is under way; any tries that fail are in Pending Activities")
			d.row("Spent by "+clockTime(now), "%s", spending(v.Spent, v.Budget))
		default:
			d.when("Next poll", v.NextPollAt)
			d.row("Spent", "%s", spending(v.Spent, v.Budget))
		}
		d.quote("Held by", v.Held)
	}
	d.when("Deadline", v.Deadline)
}

func (d *details) budget(budget spec.Budget) {
	var limits []string
	if budget.Polls > 0 {
		limits = append(limits, counted(budget.Polls, 0, "poll"))
	}
	if budget.Requests > 0 {
		limits = append(limits, counted(budget.Requests, 0, "request"))
	}
	if budget.Cost > 0 {
		limits = append(limits, fmt.Sprint("cost ", budget.Cost))
	}
	if len(limits) > 0 {
		d.row("Budget", "%s", strings.Join(limits, ", "))
	}
}

func spending(spent spec.Spent, budget spec.Budget) string {
	words := counted(spent.Polls, budget.Polls, "poll") + ", " + counted(spent.Requests, budget.Requests, "request")
	if spent.Cost > 0 || budget.Cost > 0 {
		words += ", cost " + outOf(spent.Cost, budget.Cost)
	}
	if !spent.Exact {
		return "at most " + words
	}
	return words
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
