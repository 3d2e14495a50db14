package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/pollkeeper/pollkeeper"
)

const defaultAddress = "localhost:7233"

// targetFlags say which Temporal to use.
type targetFlags struct {
	stateDir, taskQueue string
	server              serverFlags
}

// serverFlags are those that only an external Temporal takes.
type serverFlags struct {
	address, namespace, profile       string
	tls                               bool
	tlsCert, tlsKey, tlsCA, tlsServer string
}

func (f *targetFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.stateDir, "state", "", "use the private engine kept in `DIR`")
	f.registerServer(flags)
}

func (f *targetFlags) registerServer(flags *pflag.FlagSet) {
	flags.StringVar(&f.server.address, "address", "", "use the Temporal at `HOST:PORT` (or TEMPORAL_ADDRESS)")
	flags.StringVar(&f.server.profile, "profile", "", "use the Temporal profile `NAME` (or TEMPORAL_PROFILE)")
	flags.StringVar(&f.server.namespace, "namespace", "", "Temporal namespace `NAME` (or TEMPORAL_NAMESPACE)")
	f.registerTaskQueue(flags)
	flags.BoolVar(&f.server.tls, "tls", false, "reach Temporal over TLS; implied by TEMPORAL_API_KEY")
	flags.StringVar(&f.server.tlsCert, "tls-cert-path", "", "client certificate `FILE` for Temporal")
	flags.StringVar(&f.server.tlsKey, "tls-key-path", "", "`FILE` with that certificate's key")
	flags.StringVar(&f.server.tlsCA, "tls-ca-path", "", "`FILE` with the CA of Temporal's certificate")
	flags.StringVar(&f.server.tlsServer, "tls-server-name", "", "`NAME` to expect in Temporal's certificate")
}

func (f *targetFlags) registerTaskQueue(flags *pflag.FlagSet) {
	flags.StringVar(&f.taskQueue, "task-queue", pollkeeper.DefaultTaskQueue, "Temporal task queue `NAME`")
}

// target is the Temporal that a command uses. It never depends on what is running.
type target struct {
	taskQueue string
	// stateDir is where a private engine is kept. Empty is in memory.
	stateDir string
	// external is nil for a private engine.
	external *client.Options
	// chosenBy names the flag, variable or profile that gave external. Empty is the default address.
	chosenBy string
}

// choose picks the target. inMemory says whether, with nothing named, that is an engine in memory.
func (f targetFlags) choose(inMemory bool) (target, error) {
	chosen := target{taskQueue: f.taskQueue, stateDir: f.stateDir}
	if f.stateDir != "" {
		if f.server != (serverFlags{}) {
			return chosen, usagef("--state is a private engine, so it takes no --address, --profile, --namespace or TLS flags")
		}
		return chosen, nil
	}
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{ConfigFileProfile: f.server.profile})
	if err != nil {
		return chosen, usagef("Temporal profile: %w", err)
	}
	chosen.chosenBy = f.server.chosenBy(profile)
	if chosen.chosenBy == "" && inMemory {
		if f.server != (serverFlags{}) {
			return chosen, usagef("--namespace and the TLS flags are for an external Temporal; name it with --address or --profile")
		}
		return chosen, nil
	}
	f.server.override(&profile)
	if strings.HasPrefix(profile.Address, "http://") || strings.HasPrefix(profile.Address, "https://") {
		return chosen, usagef("%s: Temporal's address is HOST:PORT, such as %s, not a URL", chosen.chosenBy, defaultAddress)
	}
	options, err := profile.ToClientOptions(envconfig.ToClientOptionsRequest{IncludeRemoteCodec: true})
	if err != nil {
		return chosen, usagef("Temporal settings: %w", err)
	}
	chosen.external = &options
	return chosen, nil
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
	profile.Address = cmp.Or(f.address, profile.Address, defaultAddress)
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

// taskQueueFlag is what a suggested command needs to use the same task queue.
func (t target) taskQueueFlag() string {
	if t.taskQueue == pollkeeper.DefaultTaskQueue {
		return ""
	}
	return " --task-queue " + t.taskQueue
}

func (t target) String() string {
	switch {
	case t.external != nil:
		return fmt.Sprintf("Temporal at %s (%s), namespace %s, task queue %s",
			t.external.HostPort, cmp.Or(t.chosenBy, "the default"), t.external.Namespace, t.taskQueue)
	case t.stateDir != "":
		return "the private Temporal engine in " + t.stateDir
	}
	return "a private Temporal engine in memory"
}
