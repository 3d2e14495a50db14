package input

import (
	"cmp"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ProbeFlags are the flags of "probe".
type ProbeFlags struct {
	JSON    bool
	Config  ConfigFlags
	request endpointFlags
	polls   int
	verbose bool
	command *cobra.Command
}

// Register adds the flags to command.
func (f *ProbeFlags) Register(command *cobra.Command) {
	addPresetFlag(command, &f.request.endpoint.Preset, spec.KindWait, spec.KindWatch)
	command.Flags().BoolVar(&f.JSON, "json", false, "print the result as JSON")
	command.Flags().IntVar(&f.polls, "polls", 0, "with a FILE: make `N` whole polls, and show the events that would go out")
	command.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "with a FILE: show each request and reply, redacted; implies --polls 1")
	f.command = command
	f.request.registerRequest(command.Flags())
	f.Config.RegisterBearer(command.Flags())
	command.Flags().StringVar(&f.Config.File, "config", "", "use the credentials, checks and network rules in `FILE`")
}

// Trace returns what --polls and -v ask for, or nil if neither is given.
func (f ProbeFlags) Trace() (*activities.ProbeOptions, error) {
	switch given := f.command.Flags().Changed("polls"); {
	case given && (f.polls < 1 || f.polls > probe.MaxPolls):
		return nil, exit.Usagef("--polls: %d is not from 1 to %d", f.polls, probe.MaxPolls)
	case !given && !f.verbose:
		return nil, nil
	}
	return &activities.ProbeOptions{Polls: max(f.polls, 1), Verbose: f.verbose}, nil
}

// ForURL returns the valid endpoint that the flags describe, and the config with which to request it.
func (f ProbeFlags) ForURL(url string) (spec.Endpoint, activities.Config, error) {
	if f.verbose || f.command.Flags().Changed("polls") {
		return spec.Endpoint{}, activities.Config{}, exit.Usagef("--polls and -v need a FILE; save the spec that probe suggests without them, and probe that")
	}
	_, endpoint, err := f.request.read(url, f.Config.BearerEnv)
	var run spec.Spec = spec.Watch{Endpoint: endpoint}
	if preset, _ := probe.Preset(endpoint.Preset); preset.Kind == spec.KindWait || weburl.IsPortOrFile(url) { // Validate reports an unknown name.
		run = spec.Wait{Endpoint: endpoint}
	}
	if err := cmp.Or(err, nameFlag(run.Validate(), nil)); err != nil {
		return endpoint, activities.Config{}, err
	}
	config, err := f.Config.LoadFor(run)
	return endpoint, config, err
}

// ForSpec returns run with the flags applied, and the config with which to make its first requests.
func (f ProbeFlags) ForSpec(run spec.Spec) (spec.Spec, activities.Config, error) {
	run, err := f.applyTo(run)
	if err != nil {
		return nil, activities.Config{}, err
	}
	config, err := f.Config.LoadFor(withoutTargets(run))
	return run, config, err
}

// applyTo lets the flags replace a spec's own fields.
func (f ProbeFlags) applyTo(run spec.Spec) (spec.Spec, error) {
	_, given, err := f.request.read("", f.Config.BearerEnv)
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
			if err := nameFlag(member.Validate(), nil); err != nil {
				return nil, err
			}
			edited.Waits[name] = member
		}
	}
	return run, nameFlag(run.Validate(), nil)
}

func override(e *spec.Endpoint, given spec.Endpoint) {
	e.Credential, e.Preset = cmp.Or(given.Credential, e.Credential), cmp.Or(given.Preset, e.Preset)
	e.Method, e.ReadOnly, e.Body = cmp.Or(given.Method, e.Method), given.ReadOnly || e.ReadOnly, cmp.Or(given.Body, e.Body)
	e.Compression, e.Args = cmp.Or(given.Compression, e.Compression), cmp.Or(given.Args, e.Args)
	for name, value := range given.Headers {
		if e.Headers == nil {
			e.Headers = map[string]string{}
		}
		maps.DeleteFunc(e.Headers, func(other, _ string) bool { return strings.EqualFold(name, other) })
		e.Headers[name] = value
	}
}

// withoutTargets strips a spec to what its first requests need, so that the config need not define its sinks.
func withoutTargets(run spec.Spec) spec.Spec {
	switch run := run.(type) {
	case spec.Wait:
		run.ResultSink = ""
		return run
	case spec.Watch:
		return spec.Watch{Endpoint: run.Endpoint}
	case spec.Group:
		bare := spec.Group{Waits: map[string]spec.Wait{}}
		for name, member := range run.Waits {
			bare.Waits[name] = withoutTargets(member).(spec.Wait)
		}
		return bare
	}
	return run
}
