package response

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Rule is what the spec itself says of a response.
type Rule struct {
	Action    spec.Action // "" leaves it to the defaults
	FromBody  bool        // classify gave the action
	Complaint string      // the error message in the body, in brackets, if the status is no error
	Fault     error       // classify failed, or the body reports errors, so the body must not be trusted
}

// Rule applies classify, then statuses.
func (r *Reader) Rule(kind spec.Kind, e *spec.Endpoint) Rule {
	rule := Rule{Action: e.Statuses[r.Status]}
	if e.Classify == "" && e.Body != "" && e.Format == spec.FormatJSON {
		rule.Fault = r.graphQLErrors()
	}
	if e.Classify == "" || r.NotModified() {
		return rule
	}
	body, _ := r.Parsed()
	word, err := r.Value(e.Classify, body)
	switch action := spec.Action(jq.Text(word)); {
	case err != nil:
		rule.Fault = Failed("classify", e.Classify, err)
	case slices.Contains(kind.Actions(), action):
		if rule = (Rule{Action: action, FromBody: true}); r.HTTPStatus() < 400 { // or else the evidence has the body
			rule.Complaint = complaintOf(body)
		}
	case word != nil:
		rule.Fault = fmt.Errorf("classify gave %q, which is not one of %v", text.Clip(string(action), 100), kind.Actions())
	}
	return rule
}

// graphQLErrors keeps a partial answer, which GraphQL gives as a 200, from passing for a whole one.
func (r *Reader) graphQLErrors() error {
	body, _ := r.Parsed()
	fields, _ := body.(map[string]any)
	_, hasData := fields["data"]
	if listed, _ := fields["errors"].([]any); hasData && len(listed) > 0 {
		return fmt.Errorf("the body has errors beside its data%s; classify can say what they mean", complaintOf(body))
	}
	return nil
}

// complaintOf quotes one short field, because a whole body does not belong in an error.
func complaintOf(body any) string {
	fields, _ := body.(map[string]any)
	if nested, ok := fields["error"].(map[string]any); ok && nested["message"] != nil {
		fields = nested
	}
	if errors, _ := fields["errors"].([]any); len(errors) > 0 { // as GraphQL gives them
		if first, ok := errors[0].(map[string]any); ok && first["message"] != nil {
			fields = first
		}
	}
	for _, name := range []string{"error", "message"} {
		if words, ok := fields[name].(string); ok && words != "" {
			return fmt.Sprintf(" (%s: %q)", name, text.Clip(words, 100))
		}
	}
	return ""
}

// Answered returns the attempt for a response that has something to read.
func (r *Reader) Answered() meter.Attempt {
	return meter.Attempt{Result: meter.Answered, Status: r.HTTPStatus()}
}

// Unreadable returns the failed attempt for a response whose body should have been readable, but was not.
func (r *Reader) Unreadable(err error) meter.Attempt {
	cause := fmt.Sprintf("%s, but %s", r.Summary(), text.Clip(err.Error(), 300))
	return meter.Attempt{Result: meter.Failed, Status: r.HTTPStatus(), Cause: cause, Evidence: Evidence(r.Response)}
}

// Fatal returns the attempt for a response that ends the run.
func (r *Reader) Fatal(reason spec.Reason, err error) meter.Attempt {
	return meter.Attempt{
		Result: meter.Fatal, Status: r.HTTPStatus(), Reason: reason, Overran: errors.Is(err, jq.ErrTime),
		Cause: text.Clip(err.Error(), 500), Evidence: Evidence(r.Response),
	}
}

// Refusal returns the attempt for a response with nothing to read: one that the rule calls retry,
// fatal or reauthenticate, or else one whose status is an error.
func (r *Reader) Refusal(rule Rule, now time.Time) meter.Attempt {
	attempt := meter.Attempt{Result: meter.Fatal, Status: r.HTTPStatus(), Reason: spec.ReasonHTTPStatus, Cause: r.Summary(), Evidence: Evidence(r.Response)}
	if rule.FromBody {
		attempt.Cause += fmt.Sprintf(", which classify calls %s%s", rule.Action, rule.Complaint)
	}
	switch r.Status {
	case 401, 403:
		attempt.Reason = spec.ReasonUnauthorized
	case 404:
		attempt.Reason = spec.ReasonNotFound
	}
	switch {
	case rule.Action == spec.ActionReauthenticate && r.Status != 401:
		attempt.Reason, attempt.Reauthenticate = spec.ReasonUnauthorized, true
	case rule.Action == spec.ActionRetry, rule.Action != spec.ActionFatal && r.retryable(now):
		attempt.Result, attempt.Reason = meter.Failed, ""
	case rule.Action != spec.ActionFatal && r.Renewed:
		attempt.Result = meter.Stale
	}
	attempt.Denied = rule.Action != spec.ActionFatal && (attempt.Reason == spec.ReasonUnauthorized || attempt.Reason == spec.ReasonNotFound)
	return attempt
}

// RetriedStatuses are the statuses that are retried by default, besides 5xx and a throttling 403.
func RetriedStatuses() []int { return []int{408, 425, 429} }

func (r *Reader) retryable(now time.Time) bool {
	unaskedFor304 := r.Status == 304
	return r.Status >= 500 || slices.Contains(RetriedStatuses(), r.Status) || unaskedFor304 || r.Status == 403 && saysToWait(Pause(r.Response, now))
}
