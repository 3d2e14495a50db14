package run

import (
	"github.com/pollkeeper/pollkeeper/internal/decide/feed"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/spec"
)

// The types here cross from a workflow to an activity through history, so their JSON names are fixed.
// Each has either a wait's fields or a watch's. Specs are sent without their defaults, to keep history small.

// Task is one request, and the rules to read its response by.
type Task struct {
	Wait  *WaitTask  `json:"wait,omitempty"`
	Watch *WatchTask `json:"watch,omitempty"`
}

// WaitTask is a wait's Task.
type WaitTask struct {
	Spec    spec.Wait `json:"spec"`
	Request wait.Task `json:"request"`
}

// WatchTask is a watch's Task.
type WatchTask struct {
	Spec    spec.Watch `json:"spec"`
	Request feed.Task  `json:"request"`
}

// Poller returns a poller that can make the request and read its response.
func (t Task) Poller() Poller {
	if t.Watch != nil {
		return &Watch{Spec: t.Watch.Spec.WithDefaults(), next: t.Watch.Request}
	}
	return &Wait{Spec: t.Wait.Spec.WithDefaults(), next: t.Wait.Request}
}

// State is the part of a run that a shift's polls can change. It has neither the ledger nor the inbox.
type State struct {
	Machine *wait.Machine `json:"machine,omitempty"`
	Cursor  *feed.Cursor  `json:"cursor,omitempty"`
	Stats   *feed.Stats   `json:"tally,omitempty"`
	Request *feed.Task    `json:"request,omitempty"` // the watch's last request, which a shift's final reply answers
	Counts  *feed.Counts  `json:"counts,omitempty"`  // takes the place of Cursor and Request for a watch with a store
}

// Snapshot is a run's spec and state, as a shift gets them.
type Snapshot struct {
	State
	Wait  *spec.Wait  `json:"wait,omitempty"`
	Watch *spec.Watch `json:"watch,omitempty"`
}

// Poller returns a poller that goes on from the state. Its ledger is empty, so a step that is not quiet must be
// thrown away, and taken again by the workflow.
func (s Snapshot) Poller() Poller {
	if s.Counts != nil {
		return InStore{Watch: NewWatch(*s.Watch, nil, s.Stats), Counts: s.Counts}
	}
	if s.Watch != nil {
		return NewWatch(*s.Watch, &feed.Feed{Cursor: *s.Cursor}, s.Stats)
	}
	return NewWait(*s.Wait, s.Machine)
}

// URL returns the address that the spec polls.
func (s Snapshot) URL() string {
	if s.Watch != nil {
		return s.Watch.Address()
	}
	return s.Wait.Address()
}
