package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

const (
	maxProbedEvents    = 20
	maxProbedBodyLines = 40
)

// probedPolls writes the polls of a trace. Requests and replies are marked as curl marks them, and are not wrapped.
func (e *explanation) probedPolls(polls []probe.Poll) {
	for i, poll := range polls {
		e.blankLine()
		e.row(fmt.Sprintf("Poll %d", i+1), "%s", quantity(poll.Requests, "request"))
		for _, x := range poll.Exchanges {
			e.exchange(x)
		}
		if poll.Wait != nil {
			e.row("State", "%s", observed(poll.Wait))
		}
		e.rowIf("Why", poll.Why)
		if poll.Watch != nil {
			e.found(poll.Watch)
		}
		e.rowIf("Stopped", poll.Stopped)
	}
}

func (e *explanation) exchange(x probe.Exchange) {
	request, reply := x.Request, x.Reply
	e.message(">", clauses(" ", request.Method, request.URL, clause(request.Credential != "", "(credential %s)", request.Credential)), request)
	if reply == nil {
		e.message("<", fmt.Sprintf("no reply after %s: %s", x.Took, x.Error), probe.Message{})
	} else {
		answer := cmp.Or(reply.Answer, fmt.Sprintf("HTTP %d", reply.HTTPStatus))
		e.message("<", fmt.Sprintf("%s in %s%s", answer, x.Took, clause(reply.URL != "", ", from %s", reply.URL)), *reply)
	}
	e.blankLine()
}

func (e *explanation) message(mark, first string, m probe.Message) {
	lines := []string{first}
	for _, name := range slices.Sorted(maps.Keys(m.Headers)) {
		lines = append(lines, name+": "+text.Clip(m.Headers[name], maxProbedValueBytes))
	}
	body := slices.Collect(strings.Lines(m.Body))
	if len(body) > 0 {
		lines = append(append(lines, ""), body[:min(len(body), maxProbedBodyLines)]...)
	}
	if m.Body == "" && m.Bytes > 0 {
		lines = append(lines, fmt.Sprintf("(%s, not text)", quantity(m.Bytes, "byte")))
	} else if m.Cut || len(body) > maxProbedBodyLines {
		lines = append(lines, fmt.Sprintf("… (%s read)", quantity(m.Bytes, "byte")))
	}
	for _, line := range lines {
		e.WriteString(strings.TrimRight("  "+mark+" "+text.Line(line), " ") + "\n")
	}
}

func (e *explanation) found(found *probe.Found) {
	e.row("Events", "%s", clauses(", ", fmt.Sprintf("%d would go out", found.Count),
		clause(found.Duplicates > 0, "%s", quantity(found.Duplicates, "duplicate")), clause(found.Dropped > 0, "%d dropped by select", found.Dropped)))
	shown := found.Events[:min(len(found.Events), maxProbedEvents)]
	for _, event := range shown {
		fmt.Fprintf(&e.Builder, "  %-7s %s  %s\n", event.Change, text.Clip(event.Key, maxStateBytes), text.Clip(string(event.Item), maxProbedValueBytes))
	}
	if more := found.Count - len(shown); more > 0 {
		fmt.Fprintf(&e.Builder, "  and %d more\n", more)
	}
}
