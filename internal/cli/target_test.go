package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/spec"
)

func parseTarget(t *testing.T, args string) targetFlags {
	var parsed targetFlags
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	parsed.register(flags)
	require.NoError(t, flags.Parse(strings.Fields(args)))
	return parsed
}

func TestWhichTemporal(t *testing.T) {
	const (
		named     = "[profile.prod]\naddress = 'prod:1'\nnamespace = 'p'\n"
		byDefault = "[profile.default]\naddress = 'file:1'\n"
	)
	for _, c := range []struct {
		name, flags, env, profiles string
		background                 bool
		want                       string
	}{
		{name: "foreground", profiles: named, want: "in memory"},
		{name: "anything else", background: true, want: "localhost:7233 (the default), namespace default, task queue pollkeeper"},
		{name: "state over the environment", flags: "--state d", env: "env:1", want: "engine in d"},
		{name: "flag over the environment", flags: "--address flag:1 --namespace n --task-queue q", env: "env:1", want: "flag:1 (--address), namespace n, task queue q"},
		{name: "environment over the file", env: "env:1", profiles: byDefault, want: "env:1 (TEMPORAL_ADDRESS)"},
		{name: "default profile", profiles: byDefault, want: "file:1 (profile default)"},
		{name: "named profile", flags: "--profile prod", profiles: byDefault + named, want: "prod:1 (profile prod), namespace p"},
	} {
		t.Run(c.name, func(t *testing.T) {
			isolate(t)
			write(t, "temporal.toml", c.profiles)
			if c.env != "" {
				t.Setenv("TEMPORAL_ADDRESS", c.env)
			}
			chosen, err := parseTarget(t, c.flags).choose(!c.background)
			require.NoError(t, err)
			assert.Contains(t, chosen.String(), c.want)
		})
	}
}

func TestTLSComesFromFlagsOrAnAPIKey(t *testing.T) {
	isolate(t)
	plain, err := parseTarget(t, "").choose(false)
	require.NoError(t, err)
	assert.Nil(t, plain.external.ConnectionOptions.TLS)

	named, err := parseTarget(t, "--tls-server-name inner").choose(false)
	require.NoError(t, err)
	assert.Equal(t, "inner", named.external.ConnectionOptions.TLS.ServerName)

	t.Setenv("TEMPORAL_API_KEY", "canary")
	keyed, err := parseTarget(t, "").choose(false)
	require.NoError(t, err)
	assert.NotNil(t, keyed.external.ConnectionOptions.TLS)
	assert.NotNil(t, keyed.external.Credentials)
}

func TestAnExternalTemporalGetsAWorkerOnlyWithConfig(t *testing.T) {
	isolate(t)
	write(t, "config.yaml", "network: {deny: [example.com]}")
	for _, c := range []struct {
		flags, config string
		hosts         bool
	}{{"", "", true}, {"--state d", "", true}, {"--address a:1", "", false}, {"--address a:1", "config.yaml", true}} {
		flags := startFlags{target: parseTarget(t, c.flags), worker: configFlags{file: c.config}}
		_, config, err := flags.prepare(spec.Wait{}, true)
		require.NoError(t, err)
		assert.Equal(t, c.hosts, config != nil, c)
	}
}
