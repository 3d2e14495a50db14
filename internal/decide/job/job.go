// Package job decides when a wait starts and stops its job. It is pure: it builds the submit and the abandon,
// reads their replies, and says what may be sent again.
package job

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// State is what a wait knows of its job. It is stored in history, so its JSON names are fixed.
// Functions here take a Wait whose defaults are filled, unless they say otherwise.
type State struct {
	Key string `json:"key,omitempty"` // the idempotency key, which every try of the submit carries
	// UncertainSince is when the first try began that may have started the job, while none is known to have.
	UncertainSince time.Time `json:"uncertain_since,omitzero"`
	Accepted       *Accepted `json:"accepted,omitempty"`
	Abandoned      bool      `json:"abandoned,omitempty"`
	NotAbandoned   string    `json:"not_abandoned,omitempty"` // why the job could not be stopped
}

// Accepted is what the reply to a submit says of the job that it started.
type Accepted struct {
	URL          string `json:"url"`
	AbandonURL   string `json:"abandon_url,omitempty"`
	AbandonFault string `json:"abandon_fault,omitempty"` // why abandon.url gave no URL
}

// MustSubmit reports whether the wait has yet to start its job.
func (s *State) MustSubmit(w *spec.Wait) bool { return w.Submit != nil && s.Accepted == nil }

// Bind returns a written spec with the URL of its job, once the submit has given that.
func (s *State) Bind(written spec.Wait) spec.Wait {
	if s.Accepted == nil {
		return written
	}
	written.Description, written.URL = written.WithDefaults().Description, written.Address()
	written.Headers = paging.Position{URL: s.Accepted.URL}.Get(&written.Endpoint).Headers
	written.URL = s.Accepted.URL
	return written
}

// Summary returns the job as a status or receipt shows it, or nil if the wait owns none so far.
func (s *State) Summary(w *spec.Wait) *spec.Job {
	if s.MustSubmit(w) || w.Submit == nil && w.Abandon == nil {
		return nil
	}
	return &spec.Job{URL: w.URL, Abandoned: s.Abandoned}
}

// LeftRunning looks for these warnings.
const (
	warnUnknown      = "a try of the submit may have started a job, whose URL is not known"
	warnNotAbandoned = "the job was not abandoned, and may still be running: "
	// LostWarning is for a member of a group that has submit or abandon, and that ended with no receipt.
	LostWarning = "what became of its job is not known"
)

// Warnings says if a job may be left running with nobody to watch it.
func (s *State) Warnings() []string {
	switch {
	case !s.UncertainSince.IsZero():
		return []string{warnUnknown}
	case s.NotAbandoned != "":
		return []string{warnNotAbandoned + s.NotAbandoned}
	case s.Accepted != nil && s.Accepted.AbandonFault != "":
		return []string{"the job cannot be abandoned: " + s.Accepted.AbandonFault}
	}
	return nil
}

// LeftRunning reports whether a wait's receipt warns that its job may still run. It reads the warnings, because
// a group learns nothing else of its members.
func LeftRunning(receipt *spec.Receipt) bool {
	return slices.ContainsFunc(receipt.Warnings, func(warning string) bool {
		return warning == warnUnknown || warning == LostWarning || strings.HasPrefix(warning, warnNotAbandoned)
	})
}

// Message says, for the receipt, what became of the wait and its job.
func (s *State) Message(w *spec.Wait, m *wait.Machine, ending *outcome.Ending) string {
	switch {
	case s.MustSubmit(w):
		result := "started no job"
		if !s.UncertainSince.IsZero() {
			result = "may have started a job, so look for one before you run this again"
		}
		return fmt.Sprintf("%s; the %s to %s %s", ending.Cause, w.Submit.Method, text.Clip(weburl.Display(w.Submit.URL), 200), result)
	case s.Abandoned:
		return m.Message(w, ending) + "; the job was abandoned"
	}
	return m.Message(w, ending)
}
