package activities

import "net/http"

// Config is what only a worker knows: secrets, paths, commands and network
// rules. Specs refer to it by name. The zero value is a working config.
type Config struct {
	// Credentials are the names that a spec's credential field may use.
	Credentials map[string]Credential `json:"credentials,omitempty"`
	// Origins holds limits and TLS settings by origin, such as "https://ci.example.com".
	Origins map[string]Origin `json:"origins,omitempty"`
	// Sinks are the names that a spec's sink fields may use.
	Sinks map[string]Sink `json:"sinks,omitempty"`
	// Network limits where the worker connects.
	Network Network `json:"network,omitzero"`
	// MaxShifts caps the shifts: activities that poll a quiet run in a loop, each holding an activity slot.
	// Further runs use timers; with -1, all do. Default: three quarters of the worker's slots.
	MaxShifts int `json:"max_shifts,omitempty"`
	// SearchAttributes makes runs set the Keyword attributes PollkeeperKind, PollkeeperClass, PollkeeperOutcome
	// and PollkeeperOrigin. Register them in the namespace first: a workflow that sets an unknown one is stuck.
	SearchAttributes bool `json:"search_attributes,omitempty"`
	// Transport, if set, sends every request in place of the worker's own
	// transport and proxy settings. Network is then checked on host names only.
	Transport http.RoundTripper `json:"-"`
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
	if _, err := c.fetchOptions(); err != nil {
		return err
	}
	if _, err := c.limits(); err != nil {
		return err
	}
	_, err := c.sinks()
	return err
}
