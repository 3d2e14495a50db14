package probe

import (
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	stateNames    = "status state phase jobstatus jobstate provisioningstate"
	stateWrappers = "data result response job run task operation build deployment export status state properties attributes"

	successWords    = "succeeded success successful completed complete done passed"
	failureWords    = "failed failure error errored cancelled canceled aborted expired"
	unfinishedWords = "queued pending running inprogress processing started starting waiting scheduled created building accepted submitted"
	// Many APIs put one of these in every response to say that the request worked, whatever became of the job.
	envelopeWords = "ok success"
)

func stateOf(f field) string { return jq.Text(f.value) }

func isEnvelope(f field) bool { return among(stateOf(f), envelopeWords) }

func isJobState(f field) bool {
	return !isEnvelope(f) && among(stateOf(f), successWords+" "+failureWords+" "+unfinishedWords)
}

// findState prefers a field that says the job is unfinished, and takes a mere "ok" last, so that the wait does not succeed early.
func (s *suggester) findState() (field, bool) {
	for _, fits := range []func(field) bool{
		func(f field) bool { return among(stateOf(f), unfinishedWords) },
		func(f field) bool { return !isEnvelope(f) },
		func(field) bool { return true },
	} {
		for _, f := range s.fields {
			if _, isText := f.value.(string); isText && among(f.name(), stateNames) && f.within(stateWrappers) && fits(f) {
				return f, true
			}
		}
	}
	return field{}, false
}

// beside finds a field in the same object as another.
func (s *suggester) beside(other field, names string) (field, bool) {
	return named(s.fields, names, func(f field) bool { return slices.Equal(f.parents(), other.parents()) })
}

// wrapsAnswer reports whether a state describes the request itself, and not a job.
func (s *suggester) wrapsAnswer(state field) bool {
	_, hasPayload := s.beside(state, "data result response")
	return among(stateOf(state), "ok") || isEnvelope(state) && hasPayload
}

// verdictOf finds a field that says how a job with this state ended.
func (s *suggester) verdictOf(state field) (field, bool) {
	if result, found := s.beside(state, "result"); found && jq.IsScalar(result.value) && among(stateOf(result), successWords+" "+failureWords) {
		return result, true
	}
	return s.beside(state, "conclusion")
}

func (s *suggester) jobWait(state field) {
	s.begin(spec.KindWait, "Waits for a job to end.")
	success, failure := successWords, failureWords
	if verdict, found := s.verdictOf(state); found {
		s.note("A job that has ended may have failed, so its conclusion decides.")
		s.set("state", verdict.expression()+" // "+state.expression())
		success, failure = "success succeeded passed", "failure failed error cancelled canceled aborted timed_out"
	} else {
		s.set("state", state.expression())
	}
	s.note("These are the usual words: check them against the API's docs.", "Any other state is pending.")
	s.setWords("success", success)
	s.setWords("failure", failure)
	if progress, found := s.beside(state, "progress percent percentcomplete"); found {
		s.set("progress", progress.expression())
	}
	if detail, found := s.beside(state, "error errormessage message"); found {
		s.set("detail", detail.expression())
	}
	s.deadline("1h")
}

// isOperation recognises a job that has a done flag in place of a state.
func (s *suggester) isOperation() bool {
	object, _ := s.fields[0].value.(map[string]any)
	_, hasFlag := object["done"].(bool)
	_, hasList := s.findList()
	return hasFlag && !hasList
}

func (s *suggester) operationWait() {
	s.begin(spec.KindWait, "Waits for done. That a failed job has an error field is a guess.")
	s.set("state", `if .done | not then "running" elif .error then "failed" else "done" end`)
	s.setWords("success", "done")
	s.setWords("failure", "failed")
	s.set("detail", ".error")
	s.deadline("1h")
}

func (s *suggester) healthWait(state field) {
	// A service's own status outranks those of its parts.
	if own, found := named(s.fields, stateNames, func(f field) bool { return len(f.path) == 1 && jq.IsScalar(f.value) }); found {
		state = own
	}
	s.begin(spec.KindWait, "Waits until the service calls itself healthy.")
	s.set("state", state.expression())
	s.note("These are the usual words: check them against the API's docs.")
	s.setWords("success", "ok up healthy pass ready")
	s.deadline("5m")
}

func (s *suggester) healthCheck() {
	s.begin(spec.KindWait, "A health check: waits for a 2xx other than 202, whatever the body says.")
	s.deadline("5m")
}

func (s *suggester) deadline(time string) { s.setAll("budget", draftOf("time", time)) }
