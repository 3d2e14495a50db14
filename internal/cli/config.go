package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// configFlags give a hosted worker its config.
type configFlags struct {
	file      string
	bearerEnv string
}

func (f *configFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.file, "config", "", "host a worker with the credentials and rules in `FILE`")
}

func (f *configFlags) registerBearer(flags *pflag.FlagSet) {
	flags.StringVar(&f.bearerEnv, "bearer-env", "", "send the token in the environment variable `VAR`")
}

func (f configFlags) load() (activities.Config, error) {
	if f.file == "" {
		return activities.Config{}, nil
	}
	config, err := activities.LoadConfig(f.file)
	if err != nil {
		return config, usagef("%w", err)
	}
	return config, nil
}

// loadFor returns a config that has the credentials and sinks that run names.
func (f configFlags) loadFor(run spec.Spec) (activities.Config, error) {
	config, err := f.load()
	if err != nil {
		return config, err
	}
	if f.bearerEnv != "" {
		if err := addBearer(&config, f.bearerEnv, run); err != nil {
			return config, err
		}
	}
	switch run := run.(type) {
	case spec.Wait:
		err = requireWait(config, "", run)
	case spec.Watch:
		err = cmp.Or(requireName("credential", run.Credential, "credentials", config.Credentials),
			requireTarget(config, "deliver", run.Deliver.Target), requireTarget(config, "wake", run.Wake.Target))
	case spec.Group:
		for _, name := range run.Names() {
			err = cmp.Or(err, requireWait(config, "waits."+name+".", run.Waits[name]))
		}
	}
	return config, err
}

// soleOrigin returns the origin of a valid spec's URLs, and refuses to pick one of several for a token.
func soleOrigin(run spec.Spec) (string, error) {
	var urls []string
	switch run := run.(type) {
	case spec.Wait:
		urls = append(urls, run.URL)
	case spec.Watch:
		urls = append(urls, run.URL)
	case spec.Group:
		for _, name := range run.Names() {
			urls = append(urls, run.Waits[name].URL)
		}
	}
	origin, err := weburl.Origin(urls[0])
	for _, url := range urls {
		if other, _ := weburl.Origin(url); other != origin {
			return "", fmt.Errorf("one token would go to both %s and %s; list its origins in a --config file and use --credential", origin, other)
		}
	}
	return origin, err
}

// bearerCredential names the credential that --bearer-env makes.
func bearerCredential(variable string) string { return "env-" + variable }

func addBearer(config *activities.Config, variable string, run spec.Spec) error {
	// The error does not repeat the name: it may be the token, given by mistake.
	if strings.TrimSpace(os.Getenv(variable)) == "" {
		return usagef("--bearer-env: that variable is empty or not exported; give its name, with no $")
	}
	origin, err := soleOrigin(run)
	if err != nil {
		return usagef("--bearer-env: %w", err)
	}
	if config.Credentials == nil {
		config.Credentials = map[string]activities.Credential{}
	}
	config.Credentials[bearerCredential(variable)] = activities.Credential{Origins: []string{origin}, Bearer: &activities.Secret{Env: variable}}
	if err := config.Validate(); err != nil {
		return usagef("--bearer-env: %w", err)
	}
	return nil
}

func requireWait(config activities.Config, prefix string, wait spec.Wait) error {
	return cmp.Or(
		requireName(prefix+"credential", wait.Credential, "credentials", config.Credentials),
		requireName(prefix+"result_sink", wait.ResultSink, "sinks", config.Sinks),
	)
}

func requireTarget(config activities.Config, field string, target spec.Target) error {
	return cmp.Or(
		requireName(field+".credential", target.Credential, "credentials", config.Credentials),
		requireName(field+".sink", target.Sink, "sinks", config.Sinks),
	)
}

// requireName checks that a spec's field is empty or names an entry in a section of the config.
func requireName[Entry any](field, name, section string, entries map[string]Entry) error {
	if _, found := entries[name]; found || name == "" {
		return nil
	}
	if len(entries) == 0 {
		return usagef("%s: %q is not defined; give --config a file that lists it under %s", field, name, section)
	}
	closest := document.Nearest(name, slices.Collect(maps.Keys(entries)))
	return usagef("%s: %q is not in the worker's config; did you mean %q?", field, name, closest)
}
