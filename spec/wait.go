package spec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
)

// Wait follows a job until it succeeds or fails, or a budget runs out. Without State it is a health
// check: a 2xx other than 202 is success, and 202, 404, 5xx and network errors are pending.
type Wait struct {
	Meta
	Endpoint

	// Submit starts the job. Without it, the job is one that runs already.
	Submit *Submit `json:"submit,omitempty"`
	// Abandon stops the job if the wait is cancelled or runs out of budget. Its 2 requests are set aside from the budget.
	Abandon *Abandon `json:"abandon,omitempty"`

	// State is an expression for the job's state. Its whole value is compared with the lists of states, ignoring case and outer spaces.
	State string `json:"state,omitempty"`
	// Success lists the states that satisfy the wait. It is required with state.
	Success []string `json:"success,omitempty"`
	// Failure lists the states that end the wait as target_failed.
	Failure []string `json:"failure,omitempty"`
	// Pending lists the states of a job that is still running. If it is set, a state in no list is unknown. Default: any other state.
	Pending []string `json:"pending,omitzero"`
	// Blocked lists the states in which the job waits for a person. Time in them does not count towards stall_after.
	Blocked []string `json:"blocked,omitempty"`
	// UnknownFor is how long the state may stay unknown before the wait ends. Default: 5m.
	UnknownFor *Duration `json:"unknown_for,omitempty"`
	// NotFoundFor is how long a 404 counts as pending while the job has not yet been seen. Default: 30s.
	NotFoundFor *Duration `json:"not_found_for,omitempty"`
	// Confirmations is the number of successes needed in a row. Default: 1.
	Confirmations int `json:"confirmations,omitempty"`
	// Gone turns a health check round: success is a 404, a 410, a refused connection or a missing file. A timeout or a 5xx is not.
	Gone bool `json:"gone,omitempty"`
	// Progress is an expression whose value is recorded with each observation.
	Progress string `json:"progress,omitempty"`
	// StallAfter ends the wait as handed_off when neither state nor progress has changed for this long. Default: never.
	StallAfter Duration `json:"stall_after,omitempty"`
	// Detail is an expression for text in the receipt's message, such as the job's error.
	Detail string `json:"detail,omitempty"`
	// Output is an expression for the receipt's output. It reads the job's last body, or the result if one is fetched.
	Output string `json:"output,omitempty"`
	// Result is an expression for a URL to GET after success; null skips that. Output then reads the fetched body, and defaults to all of it.
	Result string `json:"result,omitempty"`
	// ResultSink names a sink to stream the result to, whatever its size. Output then reads the job's last body.
	ResultSink string `json:"result_sink,omitempty"`
	// Items is an expression for the array in a page. One poll then reads every page, and the other expressions see the joined list.
	Items string `json:"items,omitempty"`
	// Page says how to reach the next page.
	Page Page `json:"page,omitzero"`
}

// Kind returns [KindWait].
func (Wait) Kind() Kind { return KindWait }

// WithDefaults returns the wait with its preset and every default filled in.
func (w Wait) WithDefaults() Wait {
	w, _ = w.WithPreset() // Validate reports a bad one
	if w.Poll.Every == 0 {
		w.Poll.Every = Duration(time.Second)
		w.Poll.Growth = cmp.Or(w.Poll.Growth, 1.5)
		w.Poll.Max = cmp.Or(w.Poll.Max, Duration(15*time.Second))
	}
	w = w.withJobDefaults()
	w.Endpoint = w.withDefaults()
	w.Description = cmp.Or(w.Description, text.Clip(withoutQuery(w.Address()), maxDescriptionBytes/2))
	w.Budget.Time = cmp.Or(w.Budget.Time, Duration(time.Hour))
	w.Retry.DeniedFor = cmp.Or(w.Retry.DeniedFor, new(Duration(0)))
	w.UnknownFor = cmp.Or(w.UnknownFor, new(Duration(5*time.Minute)))
	w.NotFoundFor = cmp.Or(w.NotFoundFor, new(Duration(30*time.Second)))
	if w.Items != "" {
		w.Page = w.Page.withDefaults()
	}
	w.Confirmations = cmp.Or(w.Confirmations, 1)
	return w
}

// ClassOf returns the class that the wait's lists give to a state.
func (w Wait) ClassOf(state string) Class {
	for _, list := range w.stateLists() {
		if slices.ContainsFunc(list.states, func(listed string) bool { return fold(listed) == fold(state) }) {
			return list.class
		}
	}
	if w.Pending != nil {
		return ClassUnknown
	}
	return ClassPending
}

type stateList struct {
	class  Class // also the field's name
	states []string
}

func (w Wait) stateLists() [4]stateList {
	return [...]stateList{{ClassSuccess, w.Success}, {ClassFailure, w.Failure}, {ClassPending, w.Pending}, {ClassBlocked, w.Blocked}}
}

func fold(state string) string { return strings.ToLower(strings.TrimSpace(state)) }

// Validate returns an error that names the first field at fault.
func (w Wait) Validate() error { return cmp.Or(w.check(), checkSize(w)) }

func (w Wait) check() error {
	written, err := w.WithPreset()
	if err != nil {
		return err
	}
	w = written.WithDefaults()
	polled := w.Endpoint
	if w.Check == "" {
		polled.URL = w.Address()
	}
	return cmp.Or(
		w.checkFit(),
		w.checkSubmit(),
		polled.checkEndpoint(KindWait, jq.Job),
		w.checkAbandon(),
		w.checkMeta(),
		document.OneOf("format", w.Format, FormatJSON, FormatText, FormatNDJSON, FormatCSV, FormatXML),
		expression("state", w.State, jq.Job),
		expression("progress", w.Progress, jq.Job),
		expression("detail", w.Detail, jq.Job),
		expression("output", w.Output, jq.Job),
		expression("result", w.Result, jq.Job),
		expression("items", w.Items, jq.Job),
		require(w.ResultSink == "" || w.Result != "", "result_sink", "needs result, the expression that gives its URL"),
		require(w.Items == "" || w.State != "", "items", "needs state, which reads the joined list"),
		require(w.Items != "" || written.Page == Page{}, "page", "needs items, the expression that gives a page's array"),
		require(w.Page.Resume == "", "page.resume", "is for watches; a wait reads every page in each poll"),
		require(w.Page.ByPosition == nil || *w.Page.ByPosition, "page.by_position", "cannot be false in a wait, which always confirms a success with a second walk"),
		w.Page.check(w.Body),
		require(w.Items != "" || !jq.Uses(w.Body, jq.Page), "body", "uses $page, which needs items and page"),
		require(!jq.Uses(w.Body, jq.Since) && !jq.Uses(w.Body, jq.Until), "body", "uses $since or $until, which only a watch has"),
		require(w.State == "" || len(w.Success) > 0, "success", "is required with state: list the states that satisfy the wait"),
		w.checkStates(),
		notNegative("unknown_for", *w.UnknownFor),
		notNegative("not_found_for", *w.NotFoundFor),
		notNegative("confirmations", w.Confirmations),
		notNegative("stall_after", w.StallAfter),
	)
}

func (w Wait) checkStates() error {
	listedIn := map[string]Class{}
	for _, list := range w.stateLists() {
		if list.states != nil && w.State == "" {
			return document.Errorf(string(list.class), "needs state, the expression that gives the job's state")
		}
		for _, state := range list.states {
			if other := listedIn[fold(state)]; other != "" && other != list.class {
				return document.Errorf(string(list.class), "%q is also in %s; a state belongs in one list", state, other)
			}
			listedIn[fold(state)] = list.class
		}
	}
	return nil
}
