package cli

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/document"
	"github.com/pollkeeper/pollkeeper/internal/weburl"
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

// loadFor returns a config that has the credential that run names.
func (f configFlags) loadFor(run spec.Spec) (activities.Config, error) {
	config, err := f.load()
	if err != nil {
		return config, err
	}
	for _, endpoint := range endpoints(run) {
		if f.bearerEnv != "" {
			if err := addBearer(&config, f.bearerEnv, endpoint.URL); err != nil {
				return config, err
			}
		}
		if err := requireCredential(config, endpoint.Credential); err != nil {
			return config, err
		}
	}
	return config, nil
}

func endpoints(run spec.Spec) []spec.Endpoint {
	if wait, ok := run.(spec.Wait); ok {
		return []spec.Endpoint{wait.Endpoint}
	}
	return nil
}

// bearerCredential names the credential that --bearer-env makes.
func bearerCredential(variable string) string { return "env-" + variable }

func addBearer(config *activities.Config, variable, url string) error {
	// The error does not repeat the name: it may be the token, given by mistake.
	if strings.TrimSpace(os.Getenv(variable)) == "" {
		return usagef("--bearer-env: that variable is empty or not exported; give its name, with no $")
	}
	origin, err := weburl.Origin(url)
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

func requireCredential(config activities.Config, name string) error {
	if _, found := config.Credentials[name]; found || name == "" {
		return nil
	}
	if len(config.Credentials) == 0 {
		return usagef("credential: %q is not defined; give --config a file that lists it under credentials", name)
	}
	closest := document.Nearest(name, slices.Collect(maps.Keys(config.Credentials)))
	return usagef("credential: %q is not in the worker's config; did you mean %q?", name, closest)
}
