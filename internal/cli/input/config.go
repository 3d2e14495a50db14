package input

import (
	"cmp"
	"maps"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/sigv4"
	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

// ConfigFlags give a hosted worker its config.
type ConfigFlags struct {
	File string
	// BearerEnv names the environment variable that has a token.
	BearerEnv string
}

// Register adds --config.
func (f *ConfigFlags) Register(flags *pflag.FlagSet) {
	flags.StringVar(&f.File, "config", "", "host a worker with the credentials and rules in `FILE`")
}

// RegisterNames adds --config to a command that only checks names against it.
func (f *ConfigFlags) RegisterNames(flags *pflag.FlagSet) {
	flags.StringVar(&f.File, "config", "", "refuse a credential, check or sink that the worker's config in `FILE` lacks")
}

// RegisterBearer adds --bearer-env.
func (f *ConfigFlags) RegisterBearer(flags *pflag.FlagSet) {
	flags.StringVar(&f.BearerEnv, "bearer-env", "", "send the token in the environment variable `VAR`")
}

// Load reads the config's file. With no file, the config is empty.
func (f ConfigFlags) Load() (activities.Config, error) {
	if f.File == "" {
		return activities.Config{}, nil
	}
	config, err := activities.LoadConfig(f.File)
	if err != nil {
		return config, exit.Usagef("%w", err)
	}
	for name, c := range config.Credentials {
		if c.SigV4 != nil {
			c.Sign = sigv4.Signer(c.SigV4.Service, c.SigV4.Region)
			config.Credentials[name] = c
		}
	}
	return config, nil
}

// LoadFor returns the config, and fails unless it has every credential, check and sink that run names.
// The user who runs the command may ask about any path, so those of run are allowed.
func (f ConfigFlags) LoadFor(run spec.Spec) (activities.Config, error) {
	config, err := f.Load()
	if err != nil {
		return config, err
	}
	if f.BearerEnv != "" {
		if err := addBearer(&config, f.BearerEnv, run); err != nil {
			return config, err
		}
	}
	for _, r := range requests(run) {
		if path := weburl.FilePath(r.url); path != "" {
			config.FilePaths = append(config.FilePaths, path)
		}
	}
	return config, requireNames(config, run)
}

// NameCheck fails if a spec names a credential, check or sink that the workers lack.
type NameCheck func(spec.Spec) error

// LoadNames reads the config for a command that hosts no worker. With no file, the workers' config is unknown and every name passes.
func (f ConfigFlags) LoadNames() (NameCheck, error) {
	if f.File == "" {
		return func(spec.Spec) error { return nil }, nil
	}
	data, err := os.ReadFile(f.File)
	if err != nil {
		return nil, exit.Usagef("config: %w", err)
	}
	config, err := parseNames(data)
	if err != nil {
		return nil, exit.Usagef("%s: %w", f.File, err)
	}
	return func(run spec.Spec) error { return requireNames(config, run) }, nil
}

// parseNames validates a config as [activities.LoadConfig] does, but opens none of its TLS files, which only the workers may have.
func parseNames(data []byte) (config activities.Config, _ error) {
	doc, err := document.Parse(data)
	if err != nil {
		return config, err
	}
	if err := doc.Decode(&config); err != nil {
		return config, err
	}
	return config, doc.Locate(config.Validate())
}

func requireNames(config activities.Config, run spec.Spec) (err error) {
	switch run := run.(type) {
	case spec.Wait:
		err = requireWait(config, "", run)
	case spec.Watch:
		err = cmp.Or(requireName("credential", run.Credential, "credentials", config.Credentials),
			requireName("check", run.Check, "checks", config.Checks),
			requireTarget(config, "deliver", run.Deliver.Target), requireTarget(config, "wake", run.Wake.Target),
			requireName("deliver.rejected.sink", run.Deliver.Rejected.Sink, "sinks", config.Sinks))
	case spec.Group:
		for _, name := range run.Names() {
			err = cmp.Or(err, requireWait(config, "waits."+name+".", run.Waits[name]))
		}
	}
	return err
}

func requireWait(config activities.Config, prefix string, wait spec.Wait) error {
	return cmp.Or(
		requireName(prefix+"credential", wait.Credential, "credentials", config.Credentials),
		requireName(prefix+"check", wait.Check, "checks", config.Checks),
		requireName(prefix+"result_sink", wait.ResultSink, "sinks", config.Sinks),
	)
}

func requireTarget(config activities.Config, field string, target spec.Target) error {
	if named, found := config.Credentials[target.Credential]; found && target.Credential != "" && target.Webhook == "" && named.URL == nil {
		return exit.Usagef("%s.credential: %q holds no URL; set %[1]s.webhook, or name a url credential", field, target.Credential)
	}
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
		return exit.Usagef("%s: %q is not defined; give --config a file that lists it under %s", field, name, section)
	}
	return exit.Usagef("%s: %q is not in the worker's config%s", field, name, document.DidYouMean(name, slices.Collect(maps.Keys(entries))))
}
