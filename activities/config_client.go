package activities

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/pollkeeper/pollkeeper/internal/credential"
	"github.com/pollkeeper/pollkeeper/internal/document"
	"github.com/pollkeeper/pollkeeper/internal/fetch"
	"github.com/pollkeeper/pollkeeper/internal/netguard"
	"github.com/pollkeeper/pollkeeper/internal/weburl"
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

// credentialKind is one of a credential's bearer, header, query, basic, oauth2 and signing.
type credentialKind struct {
	field  string
	secret *Secret
	scheme func(path string) (credential.Scheme, error) // nil for signing, which sends no secret
}

// kinds returns those that are set.
func (c Credential) kinds() []credentialKind {
	var kinds []credentialKind
	bearer := func(string) (credential.Scheme, error) { return credential.Bearer(), nil }
	if c.Bearer != nil {
		kinds = append(kinds, credentialKind{"bearer", c.Bearer, bearer})
	}
	if c.Header != nil {
		kinds = append(kinds, credentialKind{"header", &c.Header.Secret, c.Header.scheme})
	}
	if c.Query != nil {
		kinds = append(kinds, credentialKind{"query", &c.Query.Secret, c.Query.scheme})
	}
	if c.Basic != nil {
		kinds = append(kinds, credentialKind{"basic", &c.Basic.Secret, c.Basic.scheme})
	}
	if c.OAuth2 != nil {
		kinds = append(kinds, credentialKind{"oauth2", &c.OAuth2.Secret, bearer})
	}
	if c.Signing != nil {
		kinds = append(kinds, credentialKind{"signing", c.Signing, nil})
	}
	return kinds
}

func (c Credential) build(path string) (*credential.Credential, error) {
	origins, err := credentialOrigins(path+".origins", c.Origins)
	if err != nil {
		return nil, err
	}
	kinds := c.kinds()
	if len(kinds) != 1 {
		return nil, document.Errorf(path, "set exactly one of bearer, header, query, basic, oauth2 and signing")
	}
	path += "." + kinds[0].field
	secret, err := kinds[0].secret.source(path)
	if err != nil {
		return nil, err
	}
	if c.Signing != nil {
		return credential.NewSigning(origins, secret), nil
	}
	if c.OAuth2 != nil {
		if secret, err = c.OAuth2.tokens(path, secret); err != nil {
			return nil, err
		}
	}
	scheme, err := kinds[0].scheme(path)
	if err != nil {
		return nil, err
	}
	return credential.New(origins, secret, scheme), nil
}

func credentialOrigins(path string, entries []string) ([]string, error) {
	if len(entries) == 0 {
		return nil, document.Errorf(path, `list where the credential may go, such as ["https://ci.example.com"]`)
	}
	var origins []string
	for i, entry := range entries {
		origin, err := bareOrigin(entry)
		if err != nil {
			return nil, document.Errorf(path, "entry %d: %v", i+1, err)
		}
		origins = append(origins, origin)
	}
	return origins, nil
}

// bareOrigin refuses a path, which would look like a limit but not be one.
// Its errors do not quote the entry, which may hold a password.
func bareOrigin(entry string) (string, error) {
	origin, err := weburl.Origin(entry)
	if err != nil {
		return "", err
	}
	if strings.Contains(origin, "*") {
		return "", errors.New("an origin takes no wildcard; list each host")
	}
	if u, err := url.Parse(entry); err != nil || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return "", fmt.Errorf("an origin has no user, path or query; write %q", origin)
	}
	return origin, nil
}

func (h *HeaderCredential) scheme(path string) (credential.Scheme, error) {
	if !httpguts.ValidHeaderFieldName(h.Name) {
		return nil, document.Errorf(path+".name", "must be a header's name, such as X-Api-Key")
	}
	if !httpguts.ValidHeaderFieldValue(h.Prefix) {
		return nil, document.Errorf(path+".prefix", "must not hold a line break or another control character")
	}
	return credential.Header(h.Name, h.Prefix), nil
}

func (q *QueryCredential) scheme(path string) (credential.Scheme, error) {
	if q.Name == "" {
		return nil, document.Errorf(path+".name", "must be a query parameter's name, such as api_key")
	}
	return credential.Query(q.Name), nil
}

func (b *BasicCredential) scheme(path string) (credential.Scheme, error) {
	if strings.Contains(b.User, ":") {
		return nil, document.Errorf(path+".user", "must not hold a colon; the password comes from env, file or command")
	}
	return credential.Basic(b.User), nil
}

var envName = regexp.MustCompile(`^[\w.-]+$`)

func (s *Secret) source(path string) (credential.Secret, error) {
	var sources []credential.Secret
	if s.Env != "" {
		if !envName.MatchString(s.Env) {
			return nil, document.Errorf(path+".env", "must be a variable's name, such as CI_TOKEN, with no $ or value")
		}
		sources = append(sources, credential.Env(s.Env))
	}
	if s.File != "" {
		sources = append(sources, credential.File(s.File))
	}
	if len(s.Command) > 0 {
		if s.Command[0] == "" {
			return nil, document.Errorf(path+".command", "must start with a program, such as [gh, auth, token]")
		}
		sources = append(sources, credential.Command(s.Command))
	}
	if s.Func != nil {
		sources = append(sources, credential.Func(s.Func))
	}
	if len(sources) != 1 {
		return nil, document.Errorf(path, "set exactly one of env, file and command (or, in Go, Func)")
	}
	return sources[0], nil
}
