package wait

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Message says, for the receipt, what was awaited and what was last seen.
func (m *Machine) Message(w *spec.Wait, ending *outcome.Ending) string {
	subject := text.Clip(weburl.Display(w.Address()), 200)
	var message string
	switch {
	case m.Phase == PhaseResult:
		message = fmt.Sprintf("the job at %s succeeded as %q, but its result was not fetched: %s", subject, m.Last.State, ending.Cause)
	case ending.Reason == spec.ReasonHealthy, ending.Reason == spec.ReasonGone:
		message = fmt.Sprintf("%s is %s (%s)", subject, ending.Reason, m.Last.State)
	case ending.Reason == spec.ReasonState:
		message = fmt.Sprintf("%s ended as %q", subject, m.Last.State)
		if why := text.Clauses(m.Last.Why, m.Last.Evidence); why != "" {
			message += " (" + why + ")"
		}
	default:
		message = fmt.Sprintf("%s while waiting for %s to be %s; %s", ending.Cause, subject, awaited(w), m.lastSeen(w))
	}
	if m.Last != nil && m.Last.Detail != "" {
		message += ": " + m.Last.Detail
	}
	if m.Walk.Confirms != nil {
		message += "; the last walk over the pages read a success, which a second had yet to confirm"
	}
	return message
}

func awaited(w *spec.Wait) string {
	if w.Gone {
		return "gone"
	}
	if w.State == "" {
		return "healthy"
	}
	quoted := make([]string, len(w.Success))
	for i, state := range w.Success {
		quoted[i] = strconv.Quote(state)
	}
	return text.Clip(strings.Join(quoted, " or "), 200)
}

func (m *Machine) lastSeen(w *spec.Wait) string {
	if m.Last == nil {
		return "nothing was seen"
	}
	notes := []string{string(m.Last.Class)}
	if m.Successes > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d confirmations", m.Successes, w.Confirmations))
	}
	if m.Last.Progress != nil {
		notes = append(notes, "progress "+text.Clip(string(m.Last.Progress), 100))
	}
	if m.Last.Why != "" {
		notes = append(notes, m.Last.Why)
	}
	noted := text.Clauses(strings.Join(notes, ", "), m.Last.Evidence)
	if m.Last.State == "" {
		return fmt.Sprintf("last seen with no state (%s)", noted)
	}
	return fmt.Sprintf("last seen as %q (%s)", m.Last.State, noted)
}
