package pollkeeper

import "github.com/pollkeeper/pollkeeper/activities"

// Config is a worker's config: the secrets, paths and commands that specs name. The zero value works.
// [activities.Config] describes every field.
//
//	pollkeeper.Config{
//		Credentials: map[string]pollkeeper.Credential{
//			"ci": {Origins: []string{"https://ci.example.com"}, Bearer: &pollkeeper.Secret{Env: "CI_TOKEN"}},
//		},
//		Origins: map[string]pollkeeper.Origin{"https://ci.example.com": {Rate: "10/s"}},
//		Sinks:   map[string]pollkeeper.Sink{"archive": {File: "events.ndjson"}},
//		Network: pollkeeper.Network{Deny: []string{"10.0.0.0/8"}},
//	}
type Config = activities.Config

// The common parts of a [Config]. Package [activities] has the others.
type (
	// Credential is a secret, how it is sent, and the origins that may have it.
	Credential = activities.Credential
	// Secret says where a secret's value comes from.
	Secret = activities.Secret
	// Origin has the limits and TLS settings for one origin.
	Origin = activities.Origin
	// Sink is a file, a command or a function that takes events or a result.
	Sink = activities.Sink
	// Store is the database for watches that ask for one.
	Store = activities.Store
	// Network limits where a worker connects.
	Network = activities.Network
)

// LoadConfig reads a config from a file, as the commands do.
func LoadConfig(path string) (Config, error) { return activities.LoadConfig(path) }
