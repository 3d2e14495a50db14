package wait

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/pollkeeper/pollkeeper/internal/jq"
	"github.com/pollkeeper/pollkeeper/internal/meter"
	"github.com/pollkeeper/pollkeeper/internal/paging"
	"github.com/pollkeeper/pollkeeper/internal/response"
	"github.com/pollkeeper/pollkeeper/internal/text"
	"github.com/pollkeeper/pollkeeper/internal/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// MaxOutputBytes bounds a receipt's output.
	MaxOutputBytes   = 256 << 10
	maxStateBytes    = 200
	maxProgressBytes = 1000
	maxDetailBytes   = 1000
)

// Reading is what a wait's rules make of one response.
type Reading struct {
	Status   int             `json:"status,omitempty"`
	Class    spec.Class      `json:"class,omitempty"`
	State    string          `json:"state,omitempty"`
	Progress json.RawMessage `json:"progress,omitempty"`
	Detail   string          `json:"detail,omitempty"`
	Why      string          `json:"why,omitempty"` // it is unknown, or a health check is pending
	Warnings []string        `json:"warnings,omitempty"`

	Output      json.RawMessage `json:"output,omitempty"`
	OutputFault string          `json:"output_fault,omitempty"`

	Result      string `json:"result,omitempty"` // the URL of a successful job's result
	ResultFault string `json:"result_fault,omitempty"`

	Turn *Turn `json:"turn,omitempty"` // then nothing else is set

	Healthy     bool `json:"healthy,omitempty"`      // a health check passed by its status alone
	NotFound    bool `json:"not_found,omitempty"`    // a 404 that no rule covers
	NotModified bool `json:"not_modified,omitempty"` // the machine repeats its cached reading
	Readable    bool `json:"readable,omitempty"`     // the server described the job

	Validators weburl.Validators `json:"validators,omitzero"`
}

// NeedsBody reports whether any expression reads the body.
func NeedsBody(w *spec.Wait) bool {
	return w.State != "" || w.Classify != "" || w.Progress != "" || w.Detail != "" || w.Output != "" || w.Result != ""
}

// Unreachable returns the reading of a network error, which only a health check has.
func Unreachable(w *spec.Wait, cause string) *Reading {
	if w.State != "" {
		return nil
	}
	return &Reading{Class: spec.ClassPending, State: "unreachable", Why: cause}
}

// Read applies a wait's rules to a response. The reading is nil unless the attempt was answered.
// Listed reports whether the wait's credential lists an origin.
func Read(w *spec.Wait, request Request, raw response.Response, listed func(string) bool, now time.Time) (meter.Attempt, *Reading) {
	r := response.NewReader(raw, w.Format)
	defer r.Close()
	if request.Result {
		return readResult(w, r, now)
	}

	rule := r.Rule(spec.KindWait, &w.Endpoint)
	if w.Items != "" {
		r.Validators = weburl.Validators{} // a 304 of one page says nothing of the others
		switch turn, err := readPage(w, request, r, rule, listed); {
		case errors.Is(err, paging.ErrOffOrigin):
			return r.Fatal(spec.ReasonRefused, err), nil
		case err != nil:
			return r.Fatal(spec.ReasonTooLarge, err), nil
		case turn != nil:
			return r.Answered(), &Reading{Turn: turn}
		}
	}
	reading := observe(w, r, rule)
	if reading == nil {
		return r.Refusal(rule, now), nil
	}
	if w.Items != "" && rule.Action == spec.ActionSuccess && isOneOfSeveral(w, request, r, listed) {
		reading.unknown(errors.New("a rule calls one page of several a success; only state reads the whole list"))
	}
	if err := r.OverLimit(); err != nil && NeedsBody(w) {
		return r.Fatal(spec.ReasonTooLarge, err), nil
	}
	return r.Answered(), reading
}

// observe returns nil for a response that says nothing of the job.
func observe(w *spec.Wait, r *response.Reader, rule response.Rule) *Reading {
	reading := &Reading{Status: r.Status, State: fmt.Sprintf("HTTP %d", r.Status)}
	healthCheck := w.State == ""
	switch {
	case rule.Action == spec.ActionRetry, rule.Action == spec.ActionFatal:
		return nil
	case rule.Action != "" && rule.Action != spec.ActionRead:
		reading.Class = spec.Class(rule.Action)
	case r.NotModified():
		return &Reading{Status: r.Status, NotModified: true}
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
	// A rule that ends the wait against the state's own class shows the HTTP status in its place.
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

func (reading *Reading) unknown(why error) {
	reading.Class, reading.Healthy, reading.Why = spec.ClassUnknown, false, text.Clip(why.Error(), 300)
}

func readState(source string, r *response.Reader, body any, unparsed error) (string, error) {
	if unparsed != nil {
		return "", unparsed
	}
	state, err := r.Value(source, body)
	switch {
	case err != nil:
		return "", fmt.Errorf("state failed: %w", err)
	case state == nil:
		return "", errors.New("state gave null")
	case !jq.IsScalar(state):
		return "", errors.New("state gave a list or object, not a string, number or boolean")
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

// describe evaluates the expressions that decide nothing, so a fault in one is only a warning.
func (reading *Reading) describe(w *spec.Wait, r *response.Reader, body any, unparsed error) {
	evaluate := func(name, source string) any {
		if source == "" || unparsed != nil {
			return nil
		}
		value, err := r.Value(source, body)
		if err != nil {
			reading.Warnings = append(reading.Warnings, fmt.Sprintf("%s failed: %v", name, err))
		}
		return value
	}
	reading.Detail = text.Clip(jq.Text(evaluate("detail", w.Detail)), maxDetailBytes)
	if progress := evaluate("progress", w.Progress); progress != nil {
		reading.Progress = jq.Encode(progress)
		if long := reading.Progress; len(long) > maxProgressBytes { // the hash keeps a change visible
			reading.Progress = jq.Encode(fmt.Sprintf("%s %x", text.Clip(string(long), maxStateBytes), xxhash.Sum64(long)))
		}
		reading.Progress = asStored(reading.Progress)
	}
	if w.Result != "" && reading.Class == spec.ClassSuccess {
		reading.findResult(w.Result, r, body, unparsed)
	}
	if reading.Result == "" || w.ResultSink != "" {
		reading.setOutput(w.Output, r, body, unparsed)
	}
}

func (reading *Reading) setOutput(source string, r *response.Reader, body any, err error) {
	if source == "" {
		return
	}
	var output any
	if err == nil {
		output, err = r.Value(source, body)
	}
	switch encoded := asStored(jq.Encode(output)); {
	case err != nil:
		reading.OutputFault = "the output was left out: " + text.Clip(err.Error(), 300)
	case len(encoded) > MaxOutputBytes:
		reading.OutputFault = fmt.Sprintf("the output was left out: it is over the limit of %d KiB; select less, or use result_sink", MaxOutputBytes>>10)
	default:
		reading.Output = encoded
	}
}

// asStored escapes JSON as a trip through history does, so that it is measured and compared as it comes back.
func asStored(value json.RawMessage) json.RawMessage {
	stored, _ := json.Marshal(value) // value is valid JSON
	return stored
}
