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
	"time"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/probe"
	"github.com/pollkeeper/pollkeeper/internal/text"
	"github.com/pollkeeper/pollkeeper/internal/weburl"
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
of the first response. Nothing is delivered or remembered.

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
	flags := command.Flags()
	flags.BoolVar(&f.asJSON, "json", false, "print the result as JSON")
	flags.StringArrayVarP(&f.request.headers, "header", "H", nil, "send the header `NAME:VALUE`; repeatable; no secrets")
	flags.StringVar(&f.request.endpoint.Credential, "credential", "", "use the credential `NAME` from the worker's config")
	f.worker.registerBearer(flags)
	flags.StringVar(&f.worker.file, "config", "", "use the credentials and network rules in `FILE`")
	return command
}

// applyTo puts the flags over a spec's own headers and credential.
func (f probeFlags) applyTo(run spec.Spec) (spec.Spec, error) {
	_, given, err := f.request.read("", f.worker.bearerEnv)
	if err != nil {
		return nil, err
	}
	override := func(e *spec.Endpoint) {
		e.Credential = cmp.Or(given.Credential, e.Credential)
		for name, value := range given.Headers {
			if e.Headers == nil {
				e.Headers = map[string]string{}
			}
			maps.DeleteFunc(e.Headers, func(other, _ string) bool { return strings.EqualFold(name, other) })
			e.Headers[name] = value
		}
	}
	switch edited := run.(type) {
	case spec.Wait:
		override(&edited.Endpoint)
		run = edited
	case spec.Watch:
		override(&edited.Endpoint)
		run = edited
	}
	return run, blameFlag(run.Validate(), nil)
}

// send makes a spec's first request. It asks the config only for what that needs, and so for no sink.
func (f probeFlags) send(ctx context.Context, run spec.Spec) (request probe.Request, result probe.Result, err error) {
	if request, err = probe.FirstRequest(run, time.Now()); err != nil {
		return request, result, usagef("%w", err)
	}
	config, err := f.worker.loadFor(spec.Wait{Endpoint: spec.Endpoint{URL: request.URL, Credential: request.Credential}})
	if err != nil {
		return request, result, err
	}
	if result, err = activities.Probe(ctx, config, request); err != nil {
		return request, result, usagef("%w", err)
	}
	return request, result, ctx.Err()
}

func (a *app) probeFile(ctx context.Context, path string, f probeFlags) error {
	run, err := a.readSpec(ctx, path)
	if err == nil {
		run, err = f.applyTo(run)
	}
	if err != nil {
		return withURLHint(err)
	}
	request, result, err := f.send(ctx, run)
	if err != nil {
		return err
	}
	report := probe.Read(run, result, time.Now())
	if f.asJSON {
		err = view.JSON(a.Stdout, report)
	} else {
		err = probeSheet(request, report).writeTo(a.Stdout)
	}
	if err == nil && !report.Readable {
		return &exitError{code: exitObservationError}
	}
	return err
}

func withURLHint(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return usagef("%w (a URL must start with http:// or https://)", err)
	}
	return err
}

func (a *app) probeURL(ctx context.Context, url string, f probeFlags) error {
	run, err := f.applyTo(spec.Watch{Endpoint: spec.Endpoint{URL: url}})
	if err != nil {
		return err
	}
	request, result, err := f.send(ctx, run)
	if err != nil {
		return err
	}
	noSpec := func(cause string) error {
		return &exitError{exitObservationError, fmt.Errorf("no spec for %s: %s", weburl.Display(url), text.Line(cause))}
	}
	if result.Failure != nil {
		return noSpec(result.Failure.Cause)
	}
	suggestion, err := probe.Suggest(request, result.Response)
	if err != nil {
		return noSpec(err.Error())
	}
	report := probe.Read(suggestion.Spec, result, time.Now())
	if err := a.giveSuggestion(suggestion, request, report, f); err != nil || report.Readable {
		return err
	}
	return &exitError{code: exitObservationError}
}

func (a *app) giveSuggestion(suggestion probe.Suggestion, request probe.Request, report probe.Report, f probeFlags) error {
	if f.asJSON {
		encoded, err := spec.Encode(suggestion.Spec)
		if err != nil {
			return err
		}
		return view.JSON(a.Stdout, struct {
			probe.Report
			Spec json.RawMessage `json:"spec"`
			YAML string          `json:"yaml"`
		}{report, encoded, suggestion.YAML})
	}
	notes := probeSheet(request, report)
	notes.row("Next", `save the spec to a FILE, then "pollkeeper plan FILE" and "pollkeeper run FILE"`)
	if variable := f.worker.bearerEnv; variable != "" {
		origin, _ := weburl.Origin(request.URL) // the spec is valid
		notes.row("", "run needs --config with a file that holds:")
		notes.row("", "credentials: {%q: {origins: [%q], bearer: {env: %q}}}", request.Credential, origin, variable)
	}
	notes.gap()
	if err := notes.writeTo(a.Stderr); err != nil {
		return err
	}
	_, err := io.WriteString(a.Stdout, suggestion.YAML)
	return err
}
