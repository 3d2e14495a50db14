package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	eraseLine = "\r" + ansi.EraseEntireLine
	// margin leaves room for the echo of ^C: a line that has wrapped cannot be erased.
	margin        = 3
	maxCauseBytes = 40
	// remembered is how many logged lines are kept to avoid repeats. It is far more than one status has.
	remembered = 1 << 14
	// progressEvery is the least time between two lines of progress in a log.
	progressEvery = 10 * time.Second
	// membersInLine is how many members' progress such a line has at most.
	membersInLine = 5
)

// Progress shows a run as it goes: as a live line or a group's table on a terminal, and elsewhere as a line
// for each event. It is safe for concurrent use. A failed write is dropped, as the run matters more.
type Progress struct {
	screen Screen

	mu        sync.Mutex
	logged    *simplelru.LRU[logLine, struct{}]
	drawn     int // This many live lines are on the screen.
	suspended int
	// The fields below are as they were last logged, so that only changes are written.
	events            int
	polled            bool // A watch has made a complete poll.
	paused, unhealthy bool
	advice            spec.AdviceReason
	progress          map[string]string // This is by member, or under "" for the run itself.
	progressAt        time.Time
}

type logLine struct {
	at    int64 // This is in Unix nanoseconds. It is 0 for a warning or a job, which has no time of its own.
	words string
}

// NewProgress returns a Progress that writes to screen.
func NewProgress(screen Screen) *Progress {
	logged, _ := simplelru.NewLRU[logLine, struct{}](remembered, nil) // This fails only for a size below 1.
	return &Progress{screen: screen, logged: logged, progress: map[string]string{}}
}

// Notef writes a line that stays.
func (p *Progress) Notef(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writeLine(fmt.Sprintf(format, args...))
}

// Clear takes the live line away.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

// Suspend keeps the live line away until resume is called, while something else writes to the terminal.
func (p *Progress) Suspend() (resume func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.suspended++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.suspended--
	}
}

// SetScreen sends all further progress to screen. One with no Width gets a log in place of the live line.
func (p *Progress) SetScreen(screen Screen) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.screen = screen
}

// Show writes what is new in status.
func (p *Progress) Show(status spec.Status, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.logCondition(status, now)
	p.log(jobLines(status), now)
	switch {
	case p.screen.Width == nil:
		p.log(slices.Concat(history(status), memberEvents(status.Members), warnings(status)), now)
		p.logFeed(status, now)
		p.logProgress(status, now)
	case status.Receipt != nil, p.suspended > 0:
		p.erase()
	case status.Kind == spec.KindGroup:
		p.draw(p.screen.liveTable(status, now)...)
	default:
		p.log(warnings(status), now)
		p.draw(ansi.Truncate(p.liveLine(status, now), p.screen.Width()-margin, "…"))
	}
}

func (p *Progress) log(events []logLine, now time.Time) {
	for _, e := range events {
		if _, done := p.logged.Get(e); done {
			continue
		}
		p.logged.Add(e, struct{}{})
		at := now
		if e.at != 0 {
			at = time.Unix(0, e.at)
		}
		p.writeLine(at.Local().Format(time.TimeOnly) + " " + e.words)
	}
}

// logCondition writes a line for each pause, change of health and new piece of advice.
func (p *Progress) logCondition(status spec.Status, now time.Time) {
	note := func(words string) { p.writeLine(now.Local().Format(time.TimeOnly) + " " + words) }
	if advice := status.Advice; advice != nil && advice.Reason != p.advice { // The message changes with every poll.
		p.advice = advice.Reason
		note("advice: " + advice.Message)
	}
	if status.Receipt != nil { // A run that has ended must not be logged as healthy or resumed.
		return
	}
	switch unhealthy := status.Unhealthy != ""; {
	case unhealthy && !p.unhealthy:
		note("unhealthy: " + status.Unhealthy)
	case !unhealthy && p.unhealthy:
		note("healthy again")
	}
	switch {
	case status.Paused && !p.paused:
		note("paused")
	case !status.Paused && p.paused:
		note("resumed")
	}
	p.paused, p.unhealthy = status.Paused, status.Unhealthy != ""
}

// logFeed writes a line for a watch's new events. A poll with no events leaves a line only if it is the first.
func (p *Progress) logFeed(status spec.Status, now time.Time) {
	feed := status.Feed
	if feed == nil || status.Receipt != nil {
		return
	}
	events, polled := feed.Delivered+feed.Pending+feed.Rejected+feed.Skipped, !feed.LastCompletePoll.IsZero() && status.Spent.Polls > 0
	stamp := now.Local().Format(time.TimeOnly)
	if events > p.events {
		p.writeLine(fmt.Sprintf("%s %s, %d in all", stamp, quantity(events-p.events, "event"), events))
	} else if polled && !p.polled && events == 0 && feed.Unexpanded == 0 {
		p.writeLine(stamp + " nothing new")
	}
	p.events, p.polled = max(p.events, events), polled
}

// logProgress writes one line with the progress that has changed since it was last logged, unless that was too recently.
func (p *Progress) logProgress(status spec.Status, now time.Time) {
	if status.Receipt != nil || now.Sub(p.progressAt) < progressEvery {
		return
	}
	runs := status.Members
	if status.Kind != spec.KindGroup {
		runs = map[string]spec.Status{"": status}
	}
	var changed []string
	for _, name := range inOrder(runs) {
		run := runs[name]
		if run.Last == nil || run.Receipt != nil {
			continue
		}
		if progress := text.Value(run.Last.Progress); progress != "" && progress != p.progress[name] {
			p.progress[name], changed = progress, append(changed, clauses(": ", name, observed(run.Last)))
		}
	}
	if more := len(changed) - membersInLine; more > 0 {
		changed = append(changed[:membersInLine], fmt.Sprintf("and %d more", more))
	}
	if len(changed) > 0 {
		p.progressAt = now
		p.writeLine(now.Local().Format(time.TimeOnly) + " " + strings.Join(changed, "; "))
	}
}

func (p *Progress) writeLine(line string) {
	p.erase()
	p.write(text.Line(line) + "\n")
}

// draw replaces the live lines in one write, so that they do not flicker.
func (p *Progress) draw(lines ...string) {
	p.write(p.eraser() + strings.Join(lines, "\n"))
	p.drawn = len(lines)
}

func (p *Progress) erase() {
	if p.drawn > 0 {
		p.write(p.eraser())
		p.drawn = 0
	}
}

func (p *Progress) eraser() string {
	return eraseLine + strings.Repeat(ansi.CUU1+ansi.EraseEntireLine, max(p.drawn-1, 0))
}

func (p *Progress) write(s string) { _, _ = io.WriteString(p.screen.Out, s) }

func (p *Progress) liveLine(status spec.Status, now time.Time) string {
	state, shade := "starting", cyan
	if status.Feed != nil {
		state = eventWords(status.Feed)
	} else if status.Last != nil {
		state = observed(status.Last)
		if status.Last.Class == spec.ClassBlocked || status.Last.Class == spec.ClassUnknown {
			shade = yellow
		}
	}
	if failure, ok := currentFailure(status); ok {
		state, shade = fmt.Sprintf("attempt %d: %s", failure.Attempt, text.Clip(failure.Cause, maxCauseBytes)), yellow
	}
	used := []string{timeUsed(now.Sub(status.StartedAt).Truncate(time.Second), status.Budget)}
	if status.Budget.Polls > 0 {
		used = append(used, count(status.Spent.Polls, status.Budget.Polls, "poll"))
	}
	used = append(used, requestsUsed(status.Spent, status.Budget))
	// What matters most comes first, as a narrow terminal cuts the end.
	parts := []string{p.screen.paint(shade, state), nextPoll(status, now), strings.Join(used, ", ")}
	if status.Held != "" {
		parts = append(parts, text.Line(status.Held))
	}
	return strings.Join(parts, " · ")
}

// history gives the transitions and failed attempts of a status and its receipt, oldest first.
func history(status spec.Status) []logLine {
	transitions := status.Transitions
	if status.Receipt != nil {
		transitions = slices.Concat(transitions, status.Receipt.Transitions)
	}
	var events []logLine
	for _, failure := range status.Failures {
		events = append(events, logLine{failure.At.UnixNano(), failureWords(failure)})
	}
	for _, transition := range transitions {
		events = append(events, logLine{transition.At.UnixNano(), stateWords(transition.Class, transition.State)})
	}
	slices.SortStableFunc(events, func(a, b logLine) int { return cmp.Compare(a.at, b.at) })
	return events
}

// jobLines names the jobs that are still followed. A command that is killed gives no receipt, so these lines are all that can lead to them.
// They leave out the query, which may be a signature.
func jobLines(status spec.Status) (lines []logLine) {
	if status.Job != nil && status.Receipt == nil {
		lines = append(lines, logLine{words: "job " + weburl.Display(status.Job.URL)})
	}
	for _, name := range inOrder(status.Members) {
		for _, line := range jobLines(status.Members[name]) {
			lines = append(lines, logLine{words: name + ": " + line.words})
		}
	}
	return lines
}

func warnings(status spec.Status) []logLine {
	all := status.Warnings
	if status.Receipt != nil {
		all = slices.Concat(all, status.Receipt.Warnings)
	}
	var events []logLine
	for _, warning := range all {
		events = append(events, logLine{words: "warning: " + warning})
	}
	return events
}
