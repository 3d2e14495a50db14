package wait

import (
	"errors"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/paging"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

const maxStateBytes = 200

// NeedsBody reports whether any expression reads the body.
func NeedsBody(w *spec.Wait) bool {
	return w.State != "" || w.Classify != "" || w.Progress != "" || w.Detail != "" || w.Output != "" || w.Result != ""
}

// FormatOf returns the format of the body that a phase fetches. A format of rows describes the result alone,
// if that is read and the job is no list: an export's status is JSON, whatever it exports.
func FormatOf(w *spec.Wait, phase Phase) spec.Format {
	rows := w.Format == spec.FormatCSV || w.Format == spec.FormatNDJSON
	if rows && phase != PhaseResult && w.Result != "" && w.ResultSink == "" && w.Items == "" {
		return spec.FormatJSON
	}
	return w.Format
}

// Read applies a wait's rules to a response. The reading is nil unless the attempt was answered.
func Read(w *spec.Wait, request Task, raw source.Response, now time.Time) (meter.Attempt, *Reading) {
	r := response.NewReader(raw, FormatOf(w, request.Phase)).WithSeparator(w.Separator)
	defer r.Close()
	r.SetJSON(jq.Job, request.Kept)
	if request.Phase == PhaseResult {
		return readResult(w, r, now)
	}

	rule := r.Rule(spec.KindWait, &w.Endpoint)
	if w.Items != "" {
		r.Validators = weburl.Validators{} // a 304 of one page says nothing of the others
		switch page, err := readPage(w, request, r, rule); {
		case errors.Is(err, paging.ErrOffOrigin):
			return r.Fatal(spec.ReasonRefused, err), nil
		case err != nil:
			return r.Fatal(spec.ReasonTooLarge, err), nil
		case page != nil:
			return r.Answered(), &Reading{Page: page}
		}
	}
	reading := observe(w, r, rule)
	if reading == nil {
		return r.Refusal(rule, now), nil
	}
	if !r.OK() && !r.NotModified() && reading.Class != spec.ClassSuccess {
		reading.Evidence = response.Evidence(raw)
	} else if reading.Class == spec.ClassUnknown {
		reading.Evidence = response.RequestID(raw)
	}
	if len(request.Walk.Pages) > 0 {
		reading.Joined = joinedOf(r)
	}
	if w.Items != "" && rule.Action == spec.ActionSuccess && isOneOfSeveral(w, request, r) {
		reading.unknown(errors.New("a rule calls one page of several a success; only state reads the whole list"))
	}
	if err := r.OverLimit(); err != nil && NeedsBody(w) {
		return r.Fatal(spec.ReasonTooLarge, err), nil
	}
	return r.Answered(), reading
}

// observe reads the job's state from a response. It returns nil if the response says nothing about the job.
func observe(w *spec.Wait, r *response.Reader, rule response.Rule) *Reading {
	reading := &Reading{Status: r.HTTPStatus(), State: r.Summary()}
	healthCheck := w.State == ""
	switch {
	case rule.Action == spec.ActionRetry, rule.Action == spec.ActionFatal, rule.Action == spec.ActionReauthenticate:
		return nil
	case rule.Action != "" && rule.Action != spec.ActionRead:
		reading.Class = spec.Class(rule.Action)
	case r.NotModified():
		return &Reading{Status: r.Status, NotModified: true}
	case w.Gone && (rule.Action == spec.ActionRead || r.OK()):
		reading.Class = spec.ClassPending
	case w.Gone && (r.Status == 404 || r.Status == 410):
		reading.Class, reading.Gone = spec.ClassSuccess, true
	case rule.Action == spec.ActionRead, r.OK() && (!healthCheck || r.Status != 202):
	case healthCheck && (r.Status == 202 || r.Status == 404 || r.Status >= 500):
		reading.Class = spec.ClassPending
	case r.Status == 404:
		reading.Class, reading.NotFound = spec.ClassPending, true
		return reading
	default:
		return nil
	}

	body, unparsed := r.Parsed()
	decidedByBody := rule.FromBody || reading.Class == "" && !healthCheck
	reading.decide(w, r, body, unparsed)
	switch {
	case rule.Fault != nil && (r.OK() || reading.Class != spec.ClassPending):
		reading.unknown(rule.Fault)
	case reading.Class == spec.ClassSuccess && decidedByBody && r.Next != "":
		reading.unknown(errors.New("it reads as a success, but the response has a next page; set items to read every page"))
	}
	reading.Readable = (r.OK() || rule.Action == spec.ActionRead) && (unparsed == nil || healthCheck || rule.Action == spec.ActionPending)
	if reading.Readable && (r.Status == 200 || rule.Action == spec.ActionRead) {
		reading.Validators = r.Validators
	}
	reading.describe(w, r, body, unparsed)
	return reading
}

// decide sets the state, and the class unless a rule already has.
func (reading *Reading) decide(w *spec.Wait, r *response.Reader, body any, unparsed error) {
	if w.State == "" {
		if reading.Class == "" {
			reading.Class, reading.Healthy = spec.ClassSuccess, true
			reading.Warnings = ignoredStateWarnings(w, body)
		}
		return
	}
	state, err := readState(w.State, r, body, unparsed)
	// If a rule ends the wait although the state says otherwise, the HTTP status is shown in place of the state.
	if overruled := (reading.Class == spec.ClassSuccess || reading.Class == spec.ClassFailure) && w.ClassOf(state) != reading.Class; overruled && err == nil {
		reading.Why = fmt.Sprintf("a rule calls it a %s, though its state is %q", reading.Class, text.Clip(state, maxStateBytes))
	} else if err == nil {
		reading.State = text.Clip(state, maxStateBytes)
	}
	switch {
	case reading.Class != "":
	case err != nil:
		reading.State = ""
		reading.unknown(err)
	case w.ClassOf(state) == spec.ClassUnknown:
		reading.unknown(errors.New("that state is in none of the spec's lists"))
	default:
		reading.Class = w.ClassOf(state)
	}
}

func readState(source string, r *response.Reader, body any, unparsed error) (string, error) {
	if unparsed != nil {
		return "", unparsed
	}
	state, err := r.Value(source, body)
	switch {
	case err != nil:
		return "", response.Failed("state", source, err)
	case state == nil:
		return "", fmt.Errorf("state gave null: it is %s, and the body is %s", response.Quote(source), response.Shape(body))
	case !jq.IsScalar(state):
		return "", fmt.Errorf("state gave a list or object, not a string, number or boolean: %s gave %s", response.Quote(source), response.Shape(state))
	}
	return jq.Text(state), nil
}

func ignoredStateWarnings(w *spec.Wait, body any) []string {
	fields, _ := body.(map[string]any)
	for _, name := range []string{"status", "state"} {
		if value, ok := fields[name]; ok && w.Classify == "" {
			return []string{fmt.Sprintf("a health check ignores the body, whose %s is %s; to wait on it, set state: .%s and list its success states",
				name, text.Clip(string(jq.Encode(value)), maxStateBytes), name)}
		}
	}
	return nil
}
