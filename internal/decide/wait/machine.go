// Package wait is the state machine of a wait. It is pure: Read turns a response into a Reading, and
// Machine.Step turns readings into transitions and an ending.
package wait

import (
	"bytes"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

const notFoundsToDisappear = 3

// Machine is what a wait remembers between polls. It is stored in history, so its JSON names are fixed.
// Methods take a Wait whose defaults are filled. They never change a Reading, so a copy of a Machine is independent.
type Machine struct {
	Last   *Reading  `json:"last,omitempty"`
	LastAt time.Time `json:"last_at,omitzero"`

	Cached   *Reading  `json:"cached,omitempty"` // what a 304 repeats
	CachedAt time.Time `json:"cached_at,omitzero"`

	Seen          bool      `json:"seen,omitempty"`       // the server has described the job at least once
	NotFounds     int       `json:"not_founds,omitempty"` // in a row
	NotFoundSince time.Time `json:"not_found_since,omitzero"`
	UnknownSince  time.Time `json:"unknown_since,omitzero"`
	MovedAt       time.Time `json:"moved_at,omitzero"` // the last change of state or progress
	Successes     int       `json:"successes,omitempty"`

	Kept string `json:"kept,omitempty"` // the value of $job, as JSON

	Walk  Walk  `json:"walk,omitzero"`
	Phase Phase `json:"fetching,omitempty"`
}

// Task is the next request of a wait.
type Task struct {
	paging.Position
	Validators weburl.Validators `json:"validators,omitzero"`
	Walk       Walk              `json:"walk,omitzero"`
	Phase      Phase             `json:"result,omitempty"`
}

// StepResult is what one attempt changed.
type StepResult struct {
	meter.Entry
	Transition *spec.Transition
}

// Task returns the request to make now.
func (m *Machine) Task(w *spec.Wait, now time.Time) Task {
	if m.Phase == PhaseResult {
		return Task{Position: paging.Position{URL: m.Last.Result, Kept: m.Kept}, Phase: PhaseResult}
	}
	request := Task{Position: m.position(w), Walk: m.Walk}
	if request.Kept = m.Kept; m.Cached != nil && now.Sub(m.CachedAt) < w.Poll.Refresh.Std() {
		request.Validators = m.Cached.Validators
	}
	return request
}

// NearDeadline drops the validators if this may be the final poll before the deadline, so that the wait's
// outcome never rests on a server that wrongly answers 304.
func (r Task) NearDeadline(w *spec.Wait, spend *meter.Meter, now time.Time) Task {
	if spend.MayBeFinalPoll(&w.Endpoint, now) {
		r.Validators = weburl.Validators{}
	}
	return r
}

// Step records an attempt, and its reading if it was answered.
func (m *Machine) Step(w *spec.Wait, spend *meter.Meter, attempt meter.Attempt, reading *Reading, now time.Time) StepResult {
	step := m.step(w, spend, attempt, reading, now)
	if reading != nil && reading.NotModified && spend.MayBeFinalPoll(&w.Endpoint, now) {
		spend.Hurry() // this slow 304 would be the final poll, so poll once more without validators
	}
	return step
}

func (m *Machine) step(w *spec.Wait, spend *meter.Meter, attempt meter.Attempt, reading *Reading, now time.Time) StepResult {
	step := StepResult{Entry: spend.Record(&w.Endpoint, attempt, now)}
	switch {
	case m.Phase == PhaseResult:
		return m.stepResult(w, step, reading)
	case step.PollFailed: // pages from before an outage must not be joined with later ones
		m.Successes, m.Walk = 0, Walk{}
		return step
	case attempt.Result != meter.Answered:
		return step
	case reading.Page != nil:
		step.Ending = m.takePage(w, spend, reading.Page, now)
		step.Quiet = step.Ending == nil && spend.InPoll && !reading.Page.Restart && m.Walk.Confirms == nil && attempt.Unpaced(&w.Endpoint)
		return step
	case m.Walk.mustConfirm(reading):
		m.Walk = Walk{Confirms: reading.Joined, Walks: m.Walk.Walks + 1}
		return step
	}
	confirming := m.Walk.Confirms != nil
	step.Pages = max(m.Walk.Loops.Pages, len(m.Walk.Pages)) + 1
	m.Walk = Walk{}
	reading = m.throughCache(reading, now)
	if m.Last == nil || m.Last.Class != reading.Class || m.Last.State != reading.State {
		step.Transition = &spec.Transition{At: now, Class: reading.Class, State: reading.State}
	}
	moved := step.Transition != nil || !bytes.Equal(m.Last.Progress, reading.Progress)
	m.remember(reading, moved, now)
	if m.Successes >= w.Confirmations {
		step.Ending = m.succeed()
	} else {
		step.Ending = m.ending(w, now)
	}
	if m.Phase == PhasePoll {
		spend.EndPoll(&w.Endpoint, moved, now)
	}
	step.Quiet = !confirming && step.Transition == nil && step.Ending == nil && m.Successes == 0 && attempt.Unpaced(&w.Endpoint)
	return step
}

// Forget drops the conclusions that were drawn under the old rules, after a change of spec.
func (m *Machine) Forget() {
	m.Cached, m.CachedAt, m.Successes, m.UnknownSince = nil, time.Time{}, 0, time.Time{}
	m.Walk, m.Phase = Walk{}, PhasePoll
}

// LookAfresh makes the next request the first of a walk, and not a conditional one. What has been confirmed so far still counts.
func (m *Machine) LookAfresh() {
	m.Cached, m.CachedAt, m.Walk = nil, time.Time{}, Walk{Confirms: m.Walk.Confirms, Walks: m.Walk.Walks}
}

// InWalk reports whether some of a list's pages have been read, but not all.
func (m *Machine) InWalk() bool { return len(m.Walk.Pages) > 0 || m.Walk.Restarted }

// JobHasEnded reports whether the job was last read as a success or a failure, even if a success has yet to be confirmed.
func (m *Machine) JobHasEnded() bool {
	return m.Walk.Confirms != nil || m.Last != nil && (m.Last.Class == spec.ClassSuccess || m.Last.Class == spec.ClassFailure)
}

// throughCache returns the cached reading in place of a 304. It caches any other reading that has validators.
func (m *Machine) throughCache(reading *Reading, now time.Time) *Reading {
	switch {
	case reading.NotModified && m.Cached != nil:
		repeated := *m.Cached
		repeated.Status = reading.Status
		return &repeated
	case !reading.Validators.IsZero():
		m.Cached, m.CachedAt = reading, now
	case reading.Readable && reading.Status == 200:
		m.Cached, m.CachedAt = nil, time.Time{}
	}
	return reading
}

func (m *Machine) remember(reading *Reading, moved bool, now time.Time) {
	m.Last, m.LastAt = reading, now
	m.Seen = m.Seen || reading.Readable
	if moved {
		m.MovedAt = now
	}
	m.NotFounds = streak(m.NotFounds, reading.NotFound)
	m.Successes = streak(m.Successes, reading.Class == spec.ClassSuccess)
	m.NotFoundSince = since(m.NotFoundSince, reading.NotFound, now)
	m.UnknownSince = since(m.UnknownSince, reading.Class == spec.ClassUnknown, now)
}

func streak(count int, holds bool) int {
	if holds {
		return count + 1
	}
	return 0
}

func since(start time.Time, holds bool, now time.Time) time.Time {
	if holds {
		return times.Earliest(start, now)
	}
	return time.Time{}
}

// ending returns the ending that the last observation calls for, if any. The time limits here are checked only
// when a poll is answered, so that a wait never ends over a state that it has not seen.
func (m *Machine) ending(w *spec.Wait, now time.Time) *outcome.Ending {
	switch last := m.Last; {
	case last.Class == spec.ClassFailure:
		return &outcome.Ending{Outcome: spec.TargetFailed, Reason: spec.ReasonState}
	case m.Seen && m.NotFounds >= notFoundsToDisappear && now.Sub(m.NotFoundSince) >= w.Retry.DeniedFor.Std():
		return outcome.End(spec.ObservationError, spec.ReasonDisappeared, "the job disappeared (%d 404s in a row)", m.NotFounds)
	case !m.Seen && last.NotFound && now.Sub(m.NotFoundSince) >= w.NotFoundFor.Std():
		return outcome.End(spec.ObservationError, spec.ReasonNotFound, "the job was not found for %s", *w.NotFoundFor)
	case last.Class == spec.ClassUnknown && now.Sub(m.UnknownSince) >= w.UnknownFor.Std():
		return outcome.End(spec.ObservationError, spec.ReasonUnknownState, "the state was unknown for %s", *w.UnknownFor)
	case last.Class == spec.ClassPending && !last.NotFound && w.StallAfter > 0 && now.Sub(m.MovedAt) >= w.StallAfter.Std():
		return outcome.End(spec.HandedOff, spec.ReasonStalled, "nothing changed for %s", w.StallAfter)
	}
	return nil
}

// Warnings returns the warnings of the last reading, and of the walk in progress.
func (m *Machine) Warnings() (warnings []string) {
	if m.Last != nil {
		warnings = slices.Clip(m.Last.Warnings)
	}
	if m.Walk.Suspended {
		warnings = append(warnings, paging.SuspendedWarning)
	}
	return warnings
}

// Observation returns the last reading as users see it, or nil.
func (m *Machine) Observation() *spec.Observation {
	if m.Last == nil {
		return nil
	}
	return &spec.Observation{At: m.LastAt, HTTPStatus: m.Last.Status, Class: m.Last.Class, State: m.Last.State, Progress: m.Last.Progress}
}

// StepAsRelease1 is Step for replaying what a worker of release 1 decided. It hides the fields that release 1 did not have.
func (m *Machine) StepAsRelease1(w *spec.Wait, spend *meter.Meter, attempt meter.Attempt, reading *Reading, now time.Time) StepResult {
	m.Walk.Loops.Release1 = true
	defer func() { m.Walk.Loops.Release1 = false }()
	if reading != nil {
		reading = new(*reading)
		reading.Joined = nil
	}
	return m.step(w, spend, attempt.AsRelease1(), reading, now)
}
