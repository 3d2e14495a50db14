package activities

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"github.com/pollkeeper/pollkeeper/internal/document"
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

// Credential is a secret and where it may go. Set exactly one of Bearer, Header,
// Query, Basic, OAuth2 and Signing.
type Credential struct {
	// Origins are the only places it is sent, across redirects too. Each is a
	// scheme, a host and an optional port, such as "https://ci.example.com".
	Origins []string `json:"origins"`
	// Bearer sends "Authorization: Bearer SECRET".
	Bearer *Secret `json:"bearer,omitempty"`
	// Header sends the secret in a header of your choice.
	Header *HeaderCredential `json:"header,omitempty"`
	// Query sends the secret as a query parameter.
	Query *QueryCredential `json:"query,omitempty"`
	// Basic sends the secret as the password of HTTP basic authentication.
	Basic *BasicCredential `json:"basic,omitempty"`
	// OAuth2 sends a bearer token that it gets by the client-credentials grant.
	OAuth2 *OAuth2Credential `json:"oauth2,omitempty"`
	// Signing signs webhooks as Standard Webhooks, and cannot be used for polling.
	// The secret is "whsec_" and then base64; the prefix may be left out.
	Signing *Secret `json:"signing,omitempty"`
}

// HeaderCredential is a secret sent in a header.
type HeaderCredential struct {
	// Name is the header's name, such as "X-Api-Key".
	Name string `json:"name"`
	// Prefix goes before the secret exactly as written, such as "Token ".
	Prefix string `json:"prefix,omitempty"`
	Secret
}

// QueryCredential is a secret sent as a query parameter.
type QueryCredential struct {
	// Name is the parameter's name. It replaces any of that name in the URL.
	Name string `json:"name"`
	Secret
}

// BasicCredential is a user whose password is the secret.
type BasicCredential struct {
	// User is the user's name. Some APIs want it empty.
	User string `json:"user,omitempty"`
	Secret
}

// Secret says where a secret comes from. Set exactly one field. The value is one
// line of text; a trailing newline and a BOM are dropped.
type Secret struct {
	// Env names an environment variable of the worker.
	Env string `json:"env,omitempty"`
	// File is read for each request, so it can be replaced while the worker runs.
	File string `json:"file,omitempty"`
	// Command is a program and its arguments, run without a shell for 30 seconds
	// at most. What it prints is used for 5 minutes, or until a 401.
	Command []string `json:"command,omitempty"`
	// Func is called for each request, concurrently, so it should keep its own
	// cache. An error is retried; its text is not shown, as it may hold a secret.
	Func func(context.Context) (string, error) `json:"-"`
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

// LoadConfig reads and validates a YAML or JSON config file. Relative paths in
// it start from the file's folder. TLS files are read now, and no other secret
// until a request needs it.
func LoadConfig(path string) (Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Config{}, fmt.Errorf("config: %w", err)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Config{}, fmt.Errorf("config: %w", err)
	}
	config, err := parseConfig(data)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	for _, c := range config.Credentials {
		for _, kind := range c.kinds() {
			kind.secret.File = resolveFile(folder, kind.secret.File)
			resolveProgram(folder, kind.secret.Command)
		}
	}
	for name, s := range config.Sinks {
		s.File = resolveFile(folder, s.File)
		resolveProgram(folder, s.Command)
		config.Sinks[name] = s
	}
	for name, o := range config.Origins {
		o.TLS = TLS{CA: resolveFile(folder, o.TLS.CA), Cert: resolveFile(folder, o.TLS.Cert), Key: resolveFile(folder, o.TLS.Key)}
		config.Origins[name] = o
	}
	if _, err := config.loadTLS(); err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

func parseConfig(data []byte) (Config, error) {
	doc, err := document.Parse(data)
	if err != nil {
		return Config{}, err
	}
	var config Config
	if err := doc.Decode(&config); err != nil {
		return Config{}, err
	}
	if err := config.Validate(); err != nil {
		return Config{}, doc.Locate(err)
	}
	return config, nil
}

func resolveFile(folder, file string) string {
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(folder, file)
}

// resolveProgram leaves a bare name to PATH.
func resolveProgram(folder string, command []string) {
	if len(command) > 0 && filepath.Base(command[0]) != command[0] {
		command[0] = resolveFile(folder, command[0])
	}
}

// Validate returns the config's first fault, naming its field. It reads no secret.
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
