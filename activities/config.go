package activities

import (
	"maps"
	"net/http"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/source/netguard"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/store/grants"
)

// Config is what only a worker knows: secrets, paths, commands and network
// rules. Specs refer to it by name. The zero value is a working config.
type Config struct {
	// Credentials are the names that a spec's credential field may use.
	Credentials map[string]Credential `json:"credentials,omitempty"`
	// Origins holds limits and TLS settings by origin, such as "https://ci.example.com".
	Origins map[string]Origin `json:"origins,omitempty"`
	// Sinks are the names that a spec's sink fields may use.
	Sinks map[string]Sink `json:"sinks,omitempty"`
	// Checks are the names that a spec's check field may use.
	Checks map[string]Check `json:"checks,omitempty"`
	// Files are the folders in which a file URL may name a path, with its symbolic links followed. Default: none.
	Files []string `json:"files,omitempty"`
	// FilePaths are single paths that a file URL may name besides, as they are written. A foreground command puts its own spec's here.
	FilePaths []string `json:"-"`
	// Store is a database for watches that ask for one, and for shared origins. Default: none, but the built-in engine has its own.
	Store Store `json:"store,omitzero"`
	// Network limits where the worker connects.
	Network Network `json:"network,omitzero"`
	// MaxShifts caps the shifts: quiet runs that the worker polls in a loop, writing no history.
	// Further runs use timers; with -1, all do. Default: 20000.
	MaxShifts int `json:"max_shifts,omitempty"`
	// SearchAttributes makes runs set the Keyword attributes PollkeeperKind, PollkeeperClass, PollkeeperOutcome
	// and PollkeeperOrigin. Register them in the namespace first: a workflow that sets an unknown one is stuck.
	SearchAttributes bool `json:"search_attributes,omitempty"`
	// Nexus offers waits and groups to other namespaces, as the service "pollkeeper". Whoever may call an
	// endpoint for the worker's task queue can then use all that this config offers.
	Nexus bool `json:"nexus,omitempty"`
	// Transport, if set, sends every HTTP request in place of the worker's own
	// transport and proxy settings. Network is then checked on host names only.
	Transport http.RoundTripper `json:"-"`
	// TracerProvider, if set, gets a span for each request to what a run polls.
	TracerProvider trace.TracerProvider `json:"-"`
}

// Network holds rules, each a host ("example.com", "*.example.com"), an IP
// address or a CIDR. They are checked on the address that is dialled, or on the
// host's name when a proxy dials it.
type Network struct {
	// Allow, if not empty, permits only what it lists. A link-local address is
	// denied unless it, or a link-local range that holds it, is listed here.
	Allow []string `json:"allow,omitempty"`
	// Deny wins over Allow.
	Deny []string `json:"deny,omitempty"`
}

// Validate returns the config's first mistake, naming its field. It reads no secret.
func (c Config) Validate() error {
	if _, err := c.fetchOptions(nil); err != nil {
		return err
	}
	if _, err := c.limits(); err != nil {
		return err
	}
	if _, err := c.Store.opener(); err != nil {
		return err
	}
	if _, err := c.checks(); err != nil {
		return err
	}
	if _, err := c.files(); err != nil {
		return err
	}
	_, err := c.sinks()
	return err
}

// client returns a new HTTP client. Db is nil without a store.
func (c Config) client(db *database.DB) (*fetch.Client, error) {
	options, err := c.clientOptions(db)
	if err != nil {
		return nil, err
	}
	return fetch.New(options), nil
}

// clientOptions is fetchOptions for a client that will be used, so it also reads the TLS files.
func (c Config) clientOptions(db *database.DB) (fetch.Options, error) {
	var shared credential.GrantStore
	if db != nil {
		shared = grants.Store{DB: db}
	}
	options, err := c.fetchOptions(shared)
	if err != nil {
		return options, err
	}
	for name, given := range c.Credentials {
		if given.SigV4 != nil && given.Sign == nil {
			return options, document.Errorf("credentials."+name+".sigv4", "the library links no AWS SDK; in Go, set the credential's Sign")
		}
	}
	options.TLS, err = c.loadTLS()
	return options, err
}

func (c Config) fetchOptions(shared credential.GrantStore) (options fetch.Options, err error) {
	if c.MaxShifts < -1 {
		return options, document.Errorf("max_shifts", "must be a count, or -1 for none")
	}
	options = fetch.Options{Transport: c.Transport, Credentials: map[string]*credential.Credential{}}
	for _, name := range slices.Sorted(maps.Keys(c.Credentials)) {
		if name == "" {
			return options, document.Errorf("credentials", "a credential needs a name")
		}
		if options.Credentials[name], err = c.Credentials[name].build("credentials."+name, shared); err != nil {
			return options, err
		}
	}
	if options.Guard.Allow, err = networkRules("network.allow", c.Network.Allow); err != nil {
		return options, err
	}
	options.Guard.Deny, err = networkRules("network.deny", c.Network.Deny)
	return options, err
}

func networkRules(path string, texts []string) ([]netguard.Rule, error) {
	var rules []netguard.Rule
	for _, text := range texts {
		rule, err := netguard.ParseRule(text)
		if err != nil {
			return nil, document.Errorf(path, "%v", err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
