// Package probe says what a spec's rules make of one response, or suggests a spec for it. It does no I/O itself.
package probe

import (
	"time"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/response"
	"github.com/pollkeeper/pollkeeper/internal/decide/run"
	"github.com/pollkeeper/pollkeeper/internal/format/redact"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Result is a response, or else the Failure that came in its place.
type Result struct {
	Response source.Response
	Failure  *source.Error
}

// begin returns the poller of a new run of a valid wait or watch, at its first request.
func begin(s spec.Spec, now time.Time) run.Poller {
	p := run.New(s)
	p.Next(&meter.Meter{StartedAt: now}, now)
	return p
}

// Get makes one request. An error stops the probe; a request that failed is a Result.
type Get func(source.Request) (Result, error)

// Try reports on a valid spec's first request, or on that of each member of a group.
func Try(s spec.Spec, get Get) (Report, error) {
	if group, ok := s.(spec.Group); ok {
		return tryGroup(group, func(member spec.Spec) (Report, error) { return Try(member, get) })
	}
	if wait, ok := s.(spec.Wait); ok && wait.Submit != nil {
		return trySubmit(wait, get)
	}
	return tryFirst(s, get)
}

func tryFirst(s spec.Spec, get Get) (Report, error) {
	poller := begin(s, time.Now())
	request, fault := poller.Request()
	result := Result{Failure: fault}
	if fault == nil {
		var err error
		if result, err = get(request); err != nil {
			return Report{}, err
		}
	}
	report := Read(s, result, time.Now())
	hide := redact.For(poller.Endpoint().URL, poller.Endpoint().Headers)
	report.redactLinks(hide)
	report.Check = weburl.IsCheck(request.URL)
	if report.Request, report.Method = weburl.Display(request.URL), request.Method; fault == nil {
		report.Body = text.Clip(hide.Text(string(request.Body)), maxShownBodyBytes)
	}
	return report, nil
}

func tryGroup(group spec.Group, try func(spec.Spec) (Report, error)) (Report, error) {
	report := Report{Version: 1, Kind: spec.KindGroup, Readable: true, Members: map[string]Report{}, Warnings: []string{}}
	for _, name := range group.Names() {
		member, err := try(group.Waits[name])
		if err != nil {
			return Report{}, err
		}
		report.Members[name], report.Readable = member, report.Readable && member.Readable
	}
	return report, nil
}

// Explore suggests a spec for an endpoint, and reports what that spec makes of the response.
func Explore(e spec.Endpoint, get Get) (Report, error) {
	e = spec.Endpoint{
		URL: e.URL, Check: e.Check, Args: e.Args, Method: e.Method, ReadOnly: e.ReadOnly, Body: e.Body,
		Headers: e.Headers, Credential: e.Credential, Preset: e.Preset, Compression: e.Compression,
	}
	if e.Preset != "" {
		return explorePreset(e, get)
	}
	if weburl.IsPortOrFile(e.URL) {
		return explorePortOrFile(e, get)
	}
	bare := spec.Watch{Endpoint: e}
	if err := bare.Validate(); err != nil {
		return Report{}, err
	}
	first, fault := begin(bare, time.Now()).Request()
	if fault != nil {
		return Report{}, fault
	}
	result, err := get(first)
	switch {
	case err != nil:
		return Report{}, err
	case result.Failure != nil:
		return Report{}, result.Failure
	case e.Compression == "" && e.Check == "" && response.IsGzip(result.Response.Body): // it was read as text, which may have changed its bytes
		e.Compression = spec.CompressionGzip
		return Explore(e, get)
	}
	suggestion, err := Suggest(e, result.Response)
	if err != nil {
		return Report{}, err
	}
	report, err := suggestion.try(func(source.Request) (Result, error) { return result, nil })
	report.Presets = PresetsFor(e.URL)
	return report, err
}

func explorePortOrFile(e spec.Endpoint, get Get) (Report, error) {
	s := &suggester{request: e}
	s.begin(spec.KindWait, "Waits until this is ready. With gone: true, it waits until it is no longer there.")
	s.deadline("5m")
	return s.try(get)
}

func explorePreset(e spec.Endpoint, get Get) (Report, error) {
	preset, err := Preset(e.Preset)
	if err != nil {
		return Report{}, err
	}
	s := &suggester{request: e}
	s.begin(preset.Kind, `The preset has the rules; "pollkeeper presets" prints them.`)
	s.set("preset", e.Preset)
	return s.try(get)
}

func (s *suggester) try(get Get) (Report, error) {
	suggestion, err := s.suggestion()
	if err != nil {
		return Report{}, err
	}
	return suggestion.try(get)
}

func (s Suggestion) try(get Get) (Report, error) {
	report, err := Try(s.Spec, get)
	if err != nil {
		return report, err
	}
	report.YAML = s.YAML
	report.Spec, err = spec.Encode(s.Spec)
	return report, err
}
