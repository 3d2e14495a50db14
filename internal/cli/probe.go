package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

type probeFlags struct {
	request endpointFlags
	worker  configFlags
	asJSON  bool
}

func (a *app) probeCommand() *cobra.Command {
	var f probeFlags
	command := &cobra.Command{
		Use:   "probe URL|FILE",
		Short: "Make one request, to suggest a spec or try one out",
		Long: `Make one request, with no workflow.

With a URL, print a suggested spec that "run" accepts; its comments mark the
guesses. With a FILE ("-" is standard input), show what that spec's rules make
of the first response; a group takes one request for each member. Nothing is
delivered or remembered.

Exit codes: 0 the response was readable; 5 it was not; 2 a bad flag, spec or
config.`,
		Example: `  pollkeeper probe https://api.example.com/orders > orders.yaml
  pollkeeper probe orders.yaml
  pollkeeper probe https://ci.example.com/runs/42 --bearer-env CI_TOKEN`,
		Args: oneArgument("URL or FILE"),
		RunE: action(func(ctx context.Context, args []string) error {
			if strings.Contains(args[0], "://") {
				return a.probeURL(ctx, args[0], f)
			}
			return a.probeFile(ctx, args[0], f)
		}),
	}
	addPresetFlag(command, &f.request.endpoint.Preset, spec.KindWait, spec.KindWatch)
	flags := command.Flags()
	flags.BoolVar(&f.asJSON, "json", false, "print the result as JSON")
	flags.StringArrayVarP(&f.request.headers, "header", "H", nil, "send the header `NAME:VALUE`; repeatable; no secrets")
	flags.StringVar(&f.request.endpoint.Credential, "credential", "", "use the credential `NAME` from the worker's config")
	f.worker.registerBearer(flags)
	flags.StringVar(&f.worker.file, "config", "", "use the credentials and network rules in `FILE`")
	return command
}

// applyTo puts the flags over a spec's own headers, credential and preset.
func (f probeFlags) applyTo(run spec.Spec) (spec.Spec, error) {
	_, given, err := f.request.read("", f.worker.bearerEnv)
	if err != nil {
		return nil, err
	}
	switch edited := run.(type) {
	case spec.Wait:
		override(&edited.Endpoint, given)
		run = edited
	case spec.Watch:
		override(&edited.Endpoint, given)
		run = edited
	case spec.Group:
		for name, member := range edited.Waits {
			override(&member.Endpoint, given)
			if err := blameFlag(member.Validate(), nil); err != nil {
				return nil, err
			}
			edited.Waits[name] = member
		}
	}
	return run, blameFlag(run.Validate(), nil)
}

func override(e *spec.Endpoint, given spec.Endpoint) {
	e.Credential, e.Preset = cmp.Or(given.Credential, e.Credential), cmp.Or(given.Preset, e.Preset)
	for name, value := range given.Headers {
		if e.Headers == nil {
			e.Headers = map[string]string{}
		}
		maps.DeleteFunc(e.Headers, func(other, _ string) bool { return strings.EqualFold(name, other) })
		e.Headers[name] = value
	}
}

// withoutTargets returns a spec that asks the config only for what its first requests need, and so for no sink.
func withoutTargets(run spec.Spec) spec.Spec {
	switch run := run.(type) {
	case spec.Wait:
		return spec.Wait{Endpoint: run.Endpoint}
	case spec.Watch:
		return spec.Watch{Endpoint: run.Endpoint}
	case spec.Group:
		bare := spec.Group{Waits: map[string]spec.Wait{}}
		for name, member := range run.Waits {
			bare.Waits[name] = spec.Wait{Endpoint: member.Endpoint}
		}
		return bare
	}
	return run
}

func (a *app) probeFile(ctx context.Context, path string, f probeFlags) error {
	run, err := a.readSpec(ctx, path)
	if err == nil {
		run, err = f.applyTo(run)
	}
	if err != nil {
		return withURLHint(err)
	}
	config, err := f.worker.loadFor(withoutTargets(run))
	if err != nil {
		return err
	}
	encoded, err := activities.Probe(ctx, config, run)
	if err != nil {
		return err
	}
	return a.giveReport(encoded, f, func(report probe.Report) error { return probeSheet(report).writeTo(a.Stdout) })
}

func withURLHint(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return usagef("%w (a URL must start with http:// or https://)", err)
	}
	return err
}

func (a *app) probeURL(ctx context.Context, url string, f probeFlags) error {
	_, endpoint, err := f.request.read(url, f.worker.bearerEnv)
	if err != nil {
		return err
	}
	var run spec.Spec = spec.Watch{Endpoint: endpoint}
	if preset, _ := probe.Preset(endpoint.Preset); preset.Kind == spec.KindWait { // Validate reports a bad name
		run = spec.Wait{Endpoint: endpoint}
	}
	if err := blameFlag(run.Validate(), nil); err != nil {
		return err
	}
	config, err := f.worker.loadFor(run)
	if err != nil {
		return err
	}
	encoded, err := activities.Suggest(ctx, config, endpoint)
	if err != nil {
		cause := clauses("; ", text.Line(err.Error()), presetHint(probe.PresetsFor(url)))
		return cmp.Or[error](ctx.Err(), &exitError{exitObservationError, fmt.Errorf("no spec for %s: %s", weburl.Display(url), cause)})
	}
	return a.giveReport(encoded, f, func(report probe.Report) error { return a.giveSuggestion(report, endpoint, f) })
}

func presetHint(names []string) string {
	return clause(len(names) > 0, "this host has its own rules: try --preset %s", strings.Join(names, " or "))
}

// giveReport prints a report, as JSON or through asText, and gives its exit code.
func (a *app) giveReport(encoded json.RawMessage, f probeFlags, asText func(probe.Report) error) error {
	var report probe.Report
	err := json.Unmarshal(encoded, &report)
	switch {
	case err != nil:
	case f.asJSON:
		err = view.JSON(a.Stdout, report)
	default:
		err = asText(report)
	}
	if err == nil && !report.Readable {
		return &exitError{code: exitObservationError}
	}
	return err
}

func (a *app) giveSuggestion(report probe.Report, endpoint spec.Endpoint, f probeFlags) error {
	notes := probeSheet(report)
	notes.rowIf("Preset", presetHint(report.Presets))
	notes.row("Next", `save the spec to a FILE, then "pollkeeper plan FILE" and "pollkeeper run FILE"`)
	if variable := f.worker.bearerEnv; variable != "" {
		origin, _ := weburl.Origin(endpoint.URL) // the spec is valid
		notes.row("", "run needs --config with a file that holds:")
		notes.row("", "credentials: {%q: {origins: [%q], bearer: {env: %q}}}", endpoint.Credential, origin, variable)
	}
	notes.gap()
	if err := notes.writeTo(a.Stderr); err != nil {
		return err
	}
	_, err := io.WriteString(a.Stdout, report.YAML)
	return err
}
