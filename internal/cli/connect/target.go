// Package connect reaches Temporal for a command. It chooses the target, connects to it or starts a private engine, and hosts
// the workers that the command needs.
package connect

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
)

// DefaultAddress is where "pollkeeper dev" listens, and where a command looks if nothing names a Temporal.
const DefaultAddress = "localhost:7233"

// Flags say which Temporal to use.
type Flags struct {
	StateDir, TaskQueue string
	server              serverFlags
	config              input.ConfigFlags
}

// serverFlags are the flags that only an external Temporal takes.
type serverFlags struct {
	address, namespace, profile       string
	tls                               bool
	tlsCert, tlsKey, tlsCA, tlsServer string
}

// Register adds --state and the flags for an external Temporal.
func (f *Flags) Register(flags *pflag.FlagSet) {
	flags.StringVar(&f.StateDir, "state", "", "use the private engine kept in `DIR`")
	f.RegisterServer(flags)
}

// RegisterWithConfig also adds --config, for a command that reads or changes a run through [Connector.Use].
func (f *Flags) RegisterWithConfig(flags *pflag.FlagSet) {
	f.Register(flags)
	flags.StringVar(&f.config.File, "config", "", "with --state, use the store that the worker's config `FILE` names")
}

// RegisterServer adds the flags for an external Temporal.
func (f *Flags) RegisterServer(flags *pflag.FlagSet) {
	flags.StringVar(&f.server.address, "address", "", "use the Temporal at `HOST:PORT` (or TEMPORAL_ADDRESS)")
	flags.StringVar(&f.server.profile, "profile", "", "use the Temporal profile `NAME` (or TEMPORAL_PROFILE)")
	flags.StringVar(&f.server.namespace, "namespace", "", "Temporal namespace `NAME` (or TEMPORAL_NAMESPACE)")
	f.RegisterTaskQueue(flags)
	flags.BoolVar(&f.server.tls, "tls", false, "reach Temporal over TLS; implied by TEMPORAL_API_KEY")
	flags.StringVar(&f.server.tlsCert, "tls-cert-path", "", "client certificate `FILE` for Temporal")
	flags.StringVar(&f.server.tlsKey, "tls-key-path", "", "`FILE` with that certificate's key")
	flags.StringVar(&f.server.tlsCA, "tls-ca-path", "", "`FILE` with the CA of Temporal's certificate")
	flags.StringVar(&f.server.tlsServer, "tls-server-name", "", "`NAME` to expect in Temporal's certificate")
}

// RegisterTaskQueue adds --task-queue alone.
func (f *Flags) RegisterTaskQueue(flags *pflag.FlagSet) {
	flags.StringVar(&f.TaskQueue, "task-queue", pollkeeper.DefaultTaskQueue, "Temporal task queue `NAME`")
}

// Target is the Temporal that a command uses. Flags and settings alone decide it, never what happens to be running.
type Target struct {
	TaskQueue string
	// StateDir is where a private engine keeps its state. If it is empty, the state is in memory.
	StateDir string
	// External is nil for a private engine.
	External *client.Options
	// chosenBy names the flag, variable or profile that gave External. It is empty for the default address.
	chosenBy string
}

// Choose picks the target. If nothing names one, that is an engine in memory if inMemory is set, or else [DefaultAddress].
func (f Flags) Choose(inMemory bool) (Target, error) {
	chosen := Target{TaskQueue: f.TaskQueue, StateDir: f.StateDir}
	if f.StateDir != "" {
		if f.server != (serverFlags{}) {
			return chosen, exit.Usagef("--state is a private engine, so it takes no --address, --profile, --namespace or TLS flags")
		}
		return chosen, nil
	}
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{ConfigFileProfile: f.server.profile})
	if err != nil {
		return chosen, exit.Usagef("Temporal profile: %w", err)
	}
	chosen.chosenBy = f.server.chosenBy(profile)
	if chosen.chosenBy == "" && inMemory {
		if f.server != (serverFlags{}) {
			return chosen, exit.Usagef("--namespace and the TLS flags are for an external Temporal; name it with --address or --profile")
		}
		return chosen, nil
	}
	f.server.override(&profile)
	if strings.HasPrefix(profile.Address, "http://") || strings.HasPrefix(profile.Address, "https://") {
		return chosen, exit.Usagef("%s: Temporal's address is HOST:PORT, such as %s, not a URL", chosen.chosenBy, DefaultAddress)
	}
	options, err := profile.ToClientOptions(envconfig.ToClientOptionsRequest{})
	if err != nil {
		return chosen, exit.Usagef("Temporal settings: %w", err)
	}
	chosen.External = &options
	return chosen, useCodec(&options, profile.Codec)
}

func (f serverFlags) chosenBy(profile envconfig.ClientConfigProfile) string {
	name := cmp.Or(f.profile, os.Getenv("TEMPORAL_PROFILE"))
	switch {
	case f.address != "":
		return "--address"
	case os.Getenv("TEMPORAL_ADDRESS") != "":
		return "TEMPORAL_ADDRESS"
	case name != "" || profile.Address != "":
		return "profile " + cmp.Or(name, envconfig.DefaultConfigFileProfile)
	}
	return ""
}

// override puts the flags over the environment and the profile file.
func (f serverFlags) override(profile *envconfig.ClientConfigProfile) {
	profile.Address = cmp.Or(f.address, profile.Address, DefaultAddress)
	profile.Namespace = cmp.Or(f.namespace, profile.Namespace, client.DefaultNamespace)
	if !f.tls && f.tlsCert+f.tlsKey+f.tlsCA+f.tlsServer == "" {
		return
	}
	tls := cmp.Or(profile.TLS, &envconfig.ClientConfigTLS{})
	tls.Disabled = false
	tls.ServerName = cmp.Or(f.tlsServer, tls.ServerName)
	if f.tlsCert != "" {
		tls.ClientCertPath, tls.ClientCertData = f.tlsCert, nil
	}
	if f.tlsKey != "" {
		tls.ClientKeyPath, tls.ClientKeyData = f.tlsKey, nil
	}
	if f.tlsCA != "" {
		tls.ServerCACertPath, tls.ServerCACertData = f.tlsCA, nil
	}
	profile.TLS = tls
}

// TaskQueueFlag returns the flag that a suggested command needs in order to use the same task queue.
func (t Target) TaskQueueFlag() string {
	if t.TaskQueue == pollkeeper.DefaultTaskQueue {
		return ""
	}
	return " --task-queue " + t.TaskQueue
}

func (t Target) String() string {
	switch {
	case t.External != nil:
		return fmt.Sprintf("Temporal at %s (%s), namespace %s, task queue %s",
			t.External.HostPort, cmp.Or(t.chosenBy, "the default"), t.External.Namespace, t.TaskQueue)
	case t.StateDir != "":
		return "the private Temporal engine in " + t.StateDir
	}
	return "a private Temporal engine in memory"
}
