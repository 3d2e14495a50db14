package probe

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Suggestion is a valid spec, and the commented YAML that it was parsed from.
type Suggestion struct {
	Spec spec.Spec
	YAML string
}

// Suggest drafts a spec for a response. It fails if the response shows too little of what the URL serves.
func Suggest(request spec.Endpoint, raw source.Response) (Suggestion, error) {
	s := &suggester{request: request, raw: raw}
	if err := s.choose(); err != nil {
		return Suggestion{}, err
	}
	return s.suggestion()
}

func (s *suggester) suggestion() (Suggestion, error) {
	written, err := s.encode()
	if err != nil {
		return Suggestion{}, err
	}
	parsed, err := spec.Parse([]byte(written))
	return Suggestion{Spec: parsed, YAML: written}, err
}

type suggester struct {
	draft
	request   spec.Endpoint
	raw       source.Response
	format    spec.Format
	separator string
	fields    []field // the fields of the parsed body; the first is the body itself
}

func (s *suggester) choose() error {
	status := s.raw.Status
	health := among(path.Base(weburl.Display(s.request.URL)), "health healthz healthcheck ready readyz readiness live livez liveness ping up")
	answer := meter.Attempt{Cause: s.raw.Summary(), Evidence: response.Evidence(s.raw)}.Explained()
	switch {
	case health && status >= 500:
		s.healthCheck()
		return nil
	case status == 401, status == 403:
		return fmt.Errorf("%s; to sign in, give --bearer-env, or --credential with --config", answer)
	case !s.raw.OK():
		return fmt.Errorf("%s, which does not show what the URL serves", answer)
	}
	if err := s.chooseFormat(); err != nil {
		return err
	}
	state, hasState := s.findState()
	list, hasList := s.findList()
	if !hasList {
		list, hasList = s.findLoneElement()
	}
	switch {
	case s.isFeed():
		s.feedWatch()
	case health && hasState:
		s.healthWait(state)
	case hasState && (isJobState(state) || !hasList && !s.wrapsAnswer(state)):
		s.jobWait(state)
	case s.isOperation():
		s.operationWait()
	case health, status == 202, len(bytes.TrimSpace(s.raw.Body)) == 0:
		s.format, s.separator = "", "" // a health check reads no body
		s.healthCheck()
	case hasList:
		s.listWatch(list)
	default:
		s.documentWatch()
	}
	return nil
}

// begin writes the fields that every suggestion has.
func (s *suggester) begin(kind spec.Kind, summary ...string) {
	s.note(summary...)
	s.set("kind", string(kind))
	s.setAddress()
	if s.request.ReadOnly {
		s.set("method", string(spec.MethodPost))
		s.setTrue("read_only")
	}
	if s.request.Body != "" {
		s.note("If the API pages through the body, use $page here in place of page.param.")
		s.set("body", s.request.Body)
	}
	if len(s.request.Headers) > 0 {
		var headers draft
		for _, name := range slices.Sorted(maps.Keys(s.request.Headers)) {
			headers.set(name, s.request.Headers[name])
		}
		s.setAll("headers", &headers)
	}
	if s.request.Credential != "" {
		s.note("The worker's config must define this credential.")
		s.set("credential", s.request.Credential)
	}
	s.setFormat()
}

func (s *suggester) setAddress() {
	if s.request.Check == "" {
		s.set("url", s.request.URL)
		return
	}
	s.set("check", s.request.Check)
	if !s.request.Args.IsZero() {
		s.setJSON("args", string(s.request.Args.Canonical()))
	}
}

// isFeed is false for a JSON Feed that has a next page. That is treated as a plain list, because format: feed hides next_url.
func (s *suggester) isFeed() bool {
	if s.format == spec.FormatJSON {
		object, _ := s.fields[0].value.(map[string]any)
		if !strings.Contains(jq.Text(object["version"]), "jsonfeed.org") || object["next_url"] != nil {
			return false
		}
	}
	_, err := s.parse(spec.FormatFeed, "")
	return err == nil
}

func (s *suggester) feedWatch() {
	s.format, s.separator = spec.FormatFeed, ""
	s.begin(spec.KindWatch, "Sends each new or changed entry of an RSS, Atom or JSON feed.")
	s.pollEveryMinute()
}

func (s *suggester) documentWatch() {
	s.begin(spec.KindWatch, "No list or job state was found: this sends the whole body when it changes.",
		"For a health check, keep only url and change kind to wait.")
	s.pollEveryMinute()
}

func (s *suggester) pollEveryMinute() { s.setAll("poll", draftOf("every", "1m")) }
