package wait

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/outcome"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

const maxResultURLBytes = 16 << 10

// findResult notes where a successful job's result is, or why that cannot be told.
func (reading *Reading) findResult(source string, r *response.Reader, body any, err error) {
	// A body that does not parse, such as a redirect's, matters only if the URL is not found without it.
	value, failed := r.Value(source, body)
	if err == nil || value != nil && r.Status/100 == 3 {
		err = failed
	}
	reference, isText := value.(string)
	switch {
	case err != nil:
	case value == nil:
		return
	case !isText || reference == "" || len(reference) > maxResultURLBytes:
		err = fmt.Errorf("it gave %s, not a URL of 1 to %d bytes", response.Shape(value), maxResultURLBytes)
	default:
		if reference, err = weburl.Resolve(r.URL, reference); err == nil {
			_, err = weburl.Origin(reference)
		}
	}
	if err != nil {
		reading.ResultFault = text.Clip(response.Failed("result", source, err).Error(), 300)
	} else {
		reading.Result = reference
	}
}

// readResult reads the response that has the job's result. It ignores statuses and classify, which apply only to the job.
func readResult(w *spec.Wait, r *response.Reader, now time.Time) (meter.Attempt, *Reading) {
	switch {
	case !r.OK():
		refusal := r.Refusal(response.Rule{}, now)
		refusal.Denied = false // no later poll will try again, so a denial is final
		return refusal, nil
	case r.Status == 202:
		return r.Unreadable(errors.New("that says the result is not ready")), nil
	case r.Status == 206:
		return r.Fatal(spec.ReasonHTTPStatus, errors.New("HTTP 206 is only a part of the result")), nil
	}
	reading := &Reading{}
	if w.ResultSink == "" {
		body, unparsed := r.Parsed()
		reading.setOutput(cmp.Or(w.Output, "."), r, body, unparsed)
	}
	return r.Answered(), reading
}

// succeed ends a wait whose job has succeeded, unless there is a result to fetch first.
func (m *Machine) succeed() *outcome.Ending {
	if m.Last.Result == "" && m.Last.ResultFault == "" {
		return m.satisfied()
	}
	if m.Phase = PhaseResult; m.Last.ResultFault != "" {
		return outcome.End(spec.ObservationError, spec.ReasonUnknownState, "%s", m.Last.ResultFault)
	}
	return nil
}

func (m *Machine) satisfied() *outcome.Ending {
	if m.Last.Gone {
		return &outcome.Ending{Outcome: spec.Satisfied, Reason: spec.ReasonGone}
	}
	if m.Last.Healthy {
		return &outcome.Ending{Outcome: spec.Satisfied, Reason: spec.ReasonHealthy}
	}
	return &outcome.Ending{Outcome: spec.Satisfied, Reason: spec.ReasonState}
}

// stepResult handles an attempt to fetch the result. That request is part of the poll that saw the success.
func (m *Machine) stepResult(w *spec.Wait, step StepResult, result *Reading) StepResult {
	switch {
	case step.PollFailed:
		step.Ending = outcome.End(spec.ObservationError, spec.ReasonUnreachable, "%d tries failed", w.Retry.Attempts)
	case result != nil:
		if w.ResultSink == "" {
			last := *m.Last
			last.Output, last.OutputFault = result.Output, result.OutputFault
			m.Last = &last
		}
		m.Phase, step.Ending = PhasePoll, m.satisfied()
	}
	return step
}
