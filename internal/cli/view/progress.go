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
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	eraseLine = "\r" + ansi.EraseEntireLine
	// margin leaves room for the echo of ^C: a line that has wrapped cannot be erased.
	margin        = 3
	maxCauseBytes = 40
	// remembered is far more events than one status holds, and bounds a run of months.
	remembered = 1 << 14
)

// Progress shows a run as it goes: as a live line or a group's table on a terminal, and elsewhere as a line
// for each event. It is safe for concurrent use. A failed write is dropped, as the run matters more.
type Progress struct {
	screen Screen

	mu        sync.Mutex
	logged    *simplelru.LRU[event, struct{}]
	drawn     int // live lines on the screen
	suspended int
	events    int  // a watch's events, as last logged
	polled    bool // whether a watch's first complete poll is logged
	// These are as last logged.
	paused, unhealthy bool
	advice            spec.AdviceReason
}

type event struct {
	at    int64 // Unix nanoseconds; 0 for a warning, which has no time of its own
	words string
}

// NewProgress returns a Progress that writes to screen.
func NewProgress(screen Screen) *Progress {
	logged, _ := simplelru.NewLRU[event, struct{}](remembered, nil) // fails only for a size below 1
	return &Progress{screen: screen, logged: logged}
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

// Plain gives up the live line for a log, also on a terminal.
func (p *Progress) Plain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.screen.Width, p.screen.Height = nil, nil
}

// Show writes what is new in status.
func (p *Progress) Show(status spec.Status, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.logCondition(status, now)
	switch {
	case p.screen.Width == nil:
		p.log(slices.Concat(history(status), memberEvents(status.Members), warnings(status)), now)
		p.logFeed(status, now)
	case status.Receipt != nil, p.suspended > 0:
		p.erase()
	case status.Kind == spec.KindGroup:
		p.draw(p.screen.liveTable(status, now)...)
	default:
		p.log(warnings(status), now)
		p.draw(ansi.Truncate(p.liveLine(status, now), p.screen.Width()-margin, "…"))
	}
}

func (p *Progress) log(events []event, now time.Time) {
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
	if advice := status.Advice; advice != nil && advice.Reason != p.advice { // its counts change with every poll
		p.advice = advice.Reason
		note("advice: " + advice.Message)
	}
	if status.Receipt != nil { // an end is no recovery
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

// logFeed writes a line for a watch's new events. Of the quiet polls, only a first one leaves a line.
func (p *Progress) logFeed(status spec.Status, now time.Time) {
	feed := status.Feed
	if feed == nil || status.Receipt != nil {
		return
	}
	events, polled := feed.Delivered+feed.Pending, !feed.LastCompletePoll.IsZero() && status.Spent.Polls > 0
	stamp := now.Local().Format(time.TimeOnly)
	if events > p.events {
		p.writeLine(fmt.Sprintf("%s %s, %d in all", stamp, count(events-p.events, 0, "event"), events))
	} else if polled && !p.polled && events == 0 {
		p.writeLine(stamp + " nothing new")
	}
	p.events, p.polled = max(p.events, events), polled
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
	state, tint := "starting", cyan
	if status.Feed != nil {
		state = eventWords(status.Feed)
	} else if status.Last != nil {
		state = observed(status.Last)
		if status.Last.Class == spec.ClassBlocked || status.Last.Class == spec.ClassUnknown {
			tint = yellow
		}
	}
	if failure, ok := currentFailure(status); ok {
		state, tint = fmt.Sprintf("attempt %d: %s", failure.Attempt, text.Clip(failure.Cause, maxCauseBytes)), yellow
	}
	used := []string{timeUsed(now.Sub(status.StartedAt).Truncate(time.Second), status.Budget)}
	if status.Budget.Polls > 0 {
		used = append(used, count(status.Spent.Polls, status.Budget.Polls, "poll"))
	}
	used = append(used, requestsUsed(status.Spent, status.Budget))
	// What matters most comes first, as a narrow terminal cuts the end.
	parts := []string{p.screen.paint(tint, state), nextPoll(status, now), strings.Join(used, ", ")}
	if status.Held != "" {
		parts = append(parts, text.Line(status.Held))
	}
	return strings.Join(parts, " · ")
}

// history gives the transitions and failed attempts of a status and its receipt, oldest first.
func history(status spec.Status) []event {
	transitions := status.Transitions
	if status.Receipt != nil {
		transitions = slices.Concat(transitions, status.Receipt.Transitions)
	}
	var events []event
	for _, failure := range status.Failures {
		events = append(events, event{failure.At.UnixNano(), failureWords(failure)})
	}
	for _, transition := range transitions {
		events = append(events, event{transition.At.UnixNano(), stateWords(transition.Class, transition.State)})
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	return events
}

func warnings(status spec.Status) []event {
	all := status.Warnings
	if status.Receipt != nil {
		all = slices.Concat(all, status.Receipt.Warnings)
	}
	var events []event
	for _, warning := range all {
		events = append(events, event{words: "warning: " + warning})
	}
	return events
}
