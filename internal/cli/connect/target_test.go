package connect

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/cli/clitest"
)

func parseTarget(t *testing.T, args string) Flags {
	var parsed Flags
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	parsed.Register(flags)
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
			clitest.Isolate(t)
			clitest.Write(t, "temporal.toml", c.profiles)
			if c.env != "" {
				t.Setenv("TEMPORAL_ADDRESS", c.env)
			}
			chosen, err := parseTarget(t, c.flags).Choose(!c.background)
			require.NoError(t, err)
			assert.Contains(t, chosen.String(), c.want)
		})
	}
}

func TestTLSComesFromFlagsOrAnAPIKey(t *testing.T) {
	clitest.Isolate(t)
	plain, err := parseTarget(t, "").Choose(false)
	require.NoError(t, err)
	assert.Nil(t, plain.External.ConnectionOptions.TLS)

	named, err := parseTarget(t, "--tls-server-name inner").Choose(false)
	require.NoError(t, err)
	assert.Equal(t, "inner", named.External.ConnectionOptions.TLS.ServerName)

	t.Setenv("TEMPORAL_API_KEY", "canary")
	keyed, err := parseTarget(t, "").Choose(false)
	require.NoError(t, err)
	assert.NotNil(t, keyed.External.ConnectionOptions.TLS)
	assert.NotNil(t, keyed.External.Credentials)
}

func TestEachWatchGetsASafeFolderOfItsOwn(t *testing.T) {
	base := t.TempDir()
	t.Setenv("XDG_STATE_HOME", base)
	taken := map[string]bool{}
	for _, id := range []string{"orders", "Orders", "a/b", "a-b", "..", ".", "../x", "注文", strings.Repeat("x", 300), strings.Repeat("x", 301)} {
		dir, err := WatchStateDir(id)
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(base, "pollkeeper"), filepath.Dir(dir))
		assert.Regexp(t, `^[a-z0-9_-]{1,64}$`, filepath.Base(dir))
		assert.False(t, taken[dir], id)
		taken[dir] = true
	}
}
