package cli

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/spec"
)

const maxProbedValueBytes = 500

func probeSheet(r probe.Report) *sheet {
	s := &sheet{}
	if r.Kind != spec.KindGroup {
		s.probed(r)
	}
	for i, name := range slices.Sorted(maps.Keys(r.Members)) {
		if i > 0 {
			s.gap()
		}
		s.row("Member", "%s", name)
		s.probed(r.Members[name])
	}
	return s
}

func (s *sheet) probed(r probe.Report) {
	s.row("Request", "GET %s", r.Request)
	s.row("Response", "%s", cmp.Or(clause(r.HTTPStatus != 0, "HTTP %d", r.HTTPStatus), "none"))
	s.row("Verdict", "%s%s", r.Verdict, clause(r.Verdict == spec.ActionFatal, ": a run would end as %s (%s)", spec.ObservationError, r.Reason))
	if job := r.Wait; job != nil {
		s.rowIf("Class", string(job.Class))
		s.rowIf("State", job.State)
		s.rowIf("Progress", string(job.Progress))
		s.rowIf("Detail", job.Detail)
		s.rowIf("Output", text.Clip(string(job.Output), maxProbedValueBytes))
		s.rowIf("Result", clause(job.Result != "", "%s (not fetched)", text.Clip(job.Result, maxProbedValueBytes)))
		s.rowIf("Next page", text.Clip(job.NextPage, maxProbedValueBytes))
	}
	s.rowIf("Why", r.Why)
	if r.Watch != nil {
		s.probedPage(r.Watch)
	}
	if r.Pacing != nil {
		s.row("Pacing", "the server asks for a pause of %s (%s)", r.Pacing.Pause, r.Pacing.Source)
	}
	if r.Verdict == spec.ActionRead {
		s.row("Validators", "%s", cmp.Or(clauses(", ", clause(r.ETag != "", "ETag %s", r.ETag), clause(r.LastModified != "", "Last-Modified %s", r.LastModified)),
			"none, so every poll is a full read"))
	}
	for _, warning := range r.Warnings {
		s.row("Warning", "%s", warning)
	}
}

func (s *sheet) probedPage(page *probe.Page) {
	s.row("Items", "%d%s", page.Count, clause(!page.Newest.IsZero(), ", from %s to %s", page.Oldest.Format(time.RFC3339), page.Newest.Format(time.RFC3339)))
	for i, item := range page.First {
		s.row(clause(i == 0, "First keys"), "%s", clauses("  ", cmp.Or(item.Key, "(no key)"), item.Updated))
	}
	s.row("Next page", "%s", text.Clip(cmp.Or(page.NextPage, "none"), maxProbedValueBytes))
	s.rowIf("Resume at", text.Clip(page.Resume, maxProbedValueBytes))
}
