package view

import (
	"cmp"

	"github.com/pollkeeper/pollkeeper/internal/decide/plan"
	"github.com/pollkeeper/pollkeeper/spec"
)

// job writes how a wait starts and stops its job.
func (e *explanation) job(w *plan.Wait) {
	if s := w.Submit; s != nil {
		e.row("Submit", "%s %s", s.Method, s.URL)
		e.rowIf("Body", s.Body)
		e.row("", "a try that may have arrived %s", cmp.Or(
			clause(s.IdempotencyHeader != "", "is repeated, with the same key in %s", s.IdempotencyHeader),
			"is never repeated, and ends the wait as "+string(spec.ReasonSubmitUnknown)))
		e.rowIf("Poll URL", s.PollURL)
		e.rowIf("Keep", clause(s.Keep != "", "%s, as $job", s.Keep))
	}
	if a := w.Abandon; a != nil {
		e.row("Abandon", "%s %s, on a cancel or a spent budget, unless a last look shows that the job has ended", a.Method, cmp.Or(a.URL, "the polled URL"))
		e.rowIf("Body", a.Body)
		e.row("", "%d requests are set aside from the budget for these", spec.AbandonRequests)
	}
}
