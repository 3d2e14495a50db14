package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

const maxProbedValueBytes = 500

// Probe writes what a spec's rules made of a first response.
func (s Screen) Probe(r probe.Report) error { return s.write(explainProbe(r).String()) }

// Suggestion writes the notes that go with a suggested spec. bearerEnv is the variable that --bearer-env named, if any.
func (s Screen) Suggestion(r probe.Report, endpoint spec.Endpoint, bearerEnv string) error {
	e := explainProbe(r)
	e.rowIf("Preset", presetHint(r.Presets))
	e.row("Next", `save the spec to a FILE, then "pollkeeper plan FILE" and "pollkeeper run FILE"`)
	if bearerEnv != "" {
		origin, _ := weburl.Origin(endpoint.URL) // The URL has been validated.
		e.row("", "run needs --config with a file that holds:")
		e.row("", "credentials: {%q: {origins: [%q], bearer: {env: %q}}}", endpoint.Credential, origin, bearerEnv)
	}
	return s.write(e.String() + "\n")
}

// NoSuggestion says why no spec could be suggested for a URL, and which presets may help.
func NoSuggestion(url string, cause error) string {
	return fmt.Sprintf("no spec for %s: %s", weburl.Display(url), clauses("; ", text.Line(cause.Error()), presetHint(probe.PresetsFor(url))))
}

func presetHint(names []string) string {
	return clause(len(names) > 0, "this host has its own rules: try --preset %s", strings.Join(names, " or "))
}

func explainProbe(r probe.Report) *explanation {
	e := &explanation{}
	if r.Kind != spec.KindGroup {
		e.probed(r)
	}
	for i, name := range slices.Sorted(maps.Keys(r.Members)) {
		if i > 0 {
			e.blankLine()
		}
		e.row("Member", "%s", name)
		e.probed(r.Members[name])
	}
	return e
}

func (e *explanation) probed(r probe.Report) {
	if submit := r.Submit; submit != nil {
		e.row("Submit", "%s %s (not sent)", submit.Method, submit.Request)
		e.rowIf("Body", text.Clip(submit.Body, maxProbedValueBytes))
	}
	if r.Verdict == "" {
		e.rowIf("Why", r.Why)
	} else {
		e.probedRequest(r)
	}
	for _, warning := range r.Warnings {
		e.row("Warning", "%s", warning)
	}
	e.probedPolls(r.Polls)
}

func (e *explanation) probedRequest(r probe.Report) {
	overHTTP := !r.Check
	e.row("Request", "%s", clauses(" ", clause(overHTTP, "%s", cmp.Or(r.Method, string(spec.MethodGet))), r.Request))
	e.rowIf(cmp.Or(clause(overHTTP, "Body"), "Args"), text.Clip(r.Body, maxProbedValueBytes))
	e.row("Response", "%s", cmp.Or(clause(r.HTTPStatus != 0, "HTTP %d", r.HTTPStatus), r.Answer, "none"))
	e.row("Verdict", "%s%s", r.Verdict, clause(r.Verdict == spec.ActionFatal, ": a run would end as %s (%s)", spec.ObservationError, r.Reason))
	if job := r.Wait; job != nil {
		e.rowIf("Class", string(job.Class))
		e.rowIf("State", job.State)
		e.rowIf("Progress", string(job.Progress))
		e.rowIf("Detail", job.Detail)
		e.rowIf("Output", text.Clip(string(job.Output), maxProbedValueBytes))
		e.rowIf("Result", clause(job.Result != "", "%s (not fetched)", text.Clip(job.Result, maxProbedValueBytes)))
		e.rowIf("Next page", text.Clip(job.NextPage, maxProbedValueBytes))
	}
	e.rowIf("Why", r.Why)
	if r.Watch != nil {
		e.probedPage(r.Watch)
	}
	if r.Pacing != nil {
		e.row("Pacing", "the server asks for a pause of %s (%s)", r.Pacing.Pause, r.Pacing.Source)
	}
	if r.Verdict == spec.ActionRead && overHTTP {
		e.row("Validators", "%s", cmp.Or(clauses(", ", clause(r.ETag != "", "ETag %s", r.ETag), clause(r.LastModified != "", "Last-Modified %s", r.LastModified)),
			"none, so every poll is a full read"))
	}
}

func (e *explanation) probedPage(page *probe.Page) {
	e.row("Items", "%d%s", page.Count, clause(!page.Newest.IsZero(), ", from %s to %s", page.Oldest.Format(time.RFC3339), page.Newest.Format(time.RFC3339)))
	for i, item := range page.First {
		e.row(clause(i == 0, "First keys"), "%s", clauses("  ", cmp.Or(item.Key, "(no key)"), item.Updated))
	}
	e.rowIf("Expand", clause(page.Expand != "", "%s for the first item (not fetched)", text.Clip(page.Expand, maxProbedValueBytes)))
	e.row("Next page", "%s", text.Clip(cmp.Or(page.NextPage, "none"), maxProbedValueBytes))
	e.rowIf("Resume at", text.Clip(page.Resume, maxProbedValueBytes))
}
