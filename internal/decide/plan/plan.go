// Package plan says what a spec will do, with every default filled in, and what in it is risky. It is pure.
//
// A Plan's JSON is a public format: add to it, and never rename.
package plan

import (
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Plan describes everything that a spec will do. Only one of Wait, Watch and Group is set: the one that Kind names.
type Plan struct {
	Version     int       `json:"version"`
	Kind        spec.Kind `json:"kind"`
	ID          string    `json:"id,omitempty"`
	Description string    `json:"description"`
	Preset      string    `json:"preset,omitempty"` // its fields are already merged into the rest
	*Polling
	Wait     *Wait     `json:"wait,omitempty"`
	Watch    *Watch    `json:"watch,omitempty"`
	Group    *Group    `json:"group,omitempty"`
	Warnings []Warning `json:"warnings"`
}

// Wait is how a wait judges a response. Without State it is a health check.
type Wait struct {
	State         string        `json:"state,omitempty"`
	Success       []string      `json:"success,omitempty"`
	Failure       []string      `json:"failure,omitempty"`
	Pending       []string      `json:"pending,omitzero"` // left out if every other state is pending
	Blocked       []string      `json:"blocked,omitempty"`
	Gone          bool          `json:"gone,omitempty"`
	Confirmations int           `json:"confirmations"`
	UnknownFor    spec.Duration `json:"unknown_for"`
	NotFoundFor   spec.Duration `json:"not_found_for"`
	StallAfter    spec.Duration `json:"stall_after,omitempty"`
	Progress      string        `json:"progress,omitempty"`
	Detail        string        `json:"detail,omitempty"`
	Output        string        `json:"output,omitempty"`
	Result        string        `json:"result,omitempty"`
	ResultSink    string        `json:"result_sink,omitempty"`
	ResultFormat  spec.Format   `json:"result_format,omitempty"` // set if it differs from that of the job's body
	Items         string        `json:"items,omitempty"`
	Page          *spec.Page    `json:"page,omitempty"`
	Submit        *spec.Submit  `json:"submit,omitempty"`
	Abandon       *spec.Abandon `json:"abandon,omitempty"`
}

// Watch is how a watch finds items and hands them on. Without Items the whole body is one item.
type Watch struct {
	Items     string           `json:"items,omitempty"`
	Key       string           `json:"key,omitempty"`
	Updated   string           `json:"updated,omitempty"`
	Version   string           `json:"version,omitempty"`
	Created   string           `json:"created,omitempty"`
	Select    string           `json:"select"`
	Changes   []spec.Change    `json:"changes"`
	Start     string           `json:"start"`
	Once      bool             `json:"once"`
	Order     spec.Order       `json:"order,omitempty"`
	Since     *spec.Since      `json:"since,omitempty"`
	Page      *spec.Page       `json:"page,omitempty"`
	Expand    *spec.Expand     `json:"expand,omitempty"`
	Dedup     spec.Dedup       `json:"dedup"` // with a store, it has no MaxKeys
	Store     bool             `json:"store"`
	Retain    spec.Duration    `json:"retain,omitempty"`
	Deletions spec.Deletions   `json:"deletions,omitzero"`
	Deliver   *spec.Deliver    `json:"deliver,omitempty"` // nil for the inbox
	Wake      *spec.Wake       `json:"wake,omitempty"`
	Unhealthy spec.Unhealthy   `json:"unhealthy"`
	Advice    spec.AdviceRules `json:"advice"`
}

// Of returns the plan of a valid spec.
func Of(s spec.Spec) (Plan, error) {
	switch s := s.(type) {
	case spec.Wait:
		return ofWait(s), nil
	case spec.Watch:
		return ofWatch(s), nil
	case spec.Group:
		return ofGroup(s), nil
	}
	return Plan{}, fmt.Errorf("a %s has no plan", s.Kind())
}

func newPlan(kind spec.Kind, meta spec.Meta, polling *Polling) Plan {
	return Plan{Version: 1, Kind: kind, ID: meta.ID, Description: meta.Description, Polling: polling, Warnings: []Warning{}}
}

func ofWait(written spec.Wait) Plan {
	w := written.WithDefaults()
	h := traits{
		finalPoll: true, healthCheck: w.State == "", paged: w.Items != "" && w.Check == "", result: w.Result != "",
		submit: w.Submit != nil, abandon: w.Abandon != nil,
	}
	p := newPlan(spec.KindWait, w.Meta, pollingOf(w.Endpoint, h))
	p.Preset = written.Preset
	if w.Items != "" {
		p.Validators.Headers = []string{} // a 304 for one page says nothing about the others
	}
	p.Wait = &Wait{
		State: w.State, Success: w.Success, Failure: w.Failure, Pending: w.Pending, Blocked: w.Blocked,
		Gone: w.Gone, Confirmations: w.Confirmations, UnknownFor: *w.UnknownFor, NotFoundFor: *w.NotFoundFor, StallAfter: w.StallAfter,
		Progress: w.Progress, Detail: w.Detail, Output: w.Output, Result: w.Result, ResultSink: w.ResultSink,
		Items: w.Items, Page: onlyIf(w.Items != "" && w.Check == "", w.Page),
	}
	if p.Format = wait.FormatOf(&w, wait.PhasePoll); p.Format != w.Format {
		p.Wait.ResultFormat = w.Format
	}
	p.checkEndpoint(written.Endpoint, w.Endpoint)
	p.addJob(w)
	p.checkWait(w, h.jobRequests())
	p.checkAwaitedStatus(w)
	return p
}

func ofWatch(written spec.Watch) Plan {
	w := written.WithDefaults()
	inbox := w.Deliver.Target == spec.Target{} && w.Wake.Target == spec.Target{}
	p := newPlan(spec.KindWatch, w.Meta, pollingOf(w.Endpoint, traits{once: w.Once, paged: w.Items != "" && w.Check == "", inbox: inbox}))
	p.Preset = written.Preset
	p.Watch = &Watch{
		Items: w.Items, Key: w.Key, Updated: w.Updated, Version: w.Version, Created: w.Created, Select: w.Select,
		Changes: w.Changes, Start: w.Start, Once: w.Once, Order: w.Order, Dedup: w.Dedup, Unhealthy: w.Unhealthy, Advice: w.Advice,
		Store: w.Store, Retain: w.Retain, Deletions: w.Deletions,
		Since:   onlyIf(w.SendsSince(), w.Since),
		Page:    onlyIf(w.Items != "" && w.Check == "", w.Page),
		Expand:  onlyIf(w.Expand.URL != "", w.Expand),
		Deliver: onlyIf(w.Deliver != spec.Deliver{}, w.Deliver),
		Wake:    onlyIf(w.Wake != spec.Wake{}, w.Wake),
	}
	p.checkEndpoint(written.Endpoint, w.Endpoint)
	p.checkWatch(w)
	p.checkWebhook("deliver", w.Deliver.Target)
	p.checkWebhook("wake", w.Wake.Target)
	if w.Store {
		p.Watch.Dedup.MaxKeys = 0
		p.checkStore(written.Dedup, w)
	}
	return p
}

func onlyIf[T any](used bool, value T) *T {
	if !used {
		return nil
	}
	return &value
}
