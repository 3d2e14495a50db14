package activities

import (
	"maps"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/source/netguard"
)

// client returns a new HTTP client. A worker keeps one, to share its connections.
func (c Config) client() (*fetch.Client, error) {
	options, err := c.fetchOptions()
	if err != nil {
		return nil, err
	}
	if options.TLS, err = c.loadTLS(); err != nil {
		return nil, err
	}
	return fetch.New(options), nil
}

func (c Config) fetchOptions() (options fetch.Options, err error) {
	if c.MaxShifts < -1 {
		return options, document.Errorf("max_shifts", "must be a count, or -1 for none")
	}
	options = fetch.Options{Transport: c.Transport, Credentials: map[string]*credential.Credential{}}
	for _, name := range slices.Sorted(maps.Keys(c.Credentials)) {
		if name == "" {
			return options, document.Errorf("credentials", "a credential needs a name")
		}
		if options.Credentials[name], err = c.Credentials[name].build("credentials." + name); err != nil {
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
