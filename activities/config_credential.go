package activities

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
)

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

// secrets returns the secret of each kind of credential that is set, by the name of its field.
func (c Credential) secrets() map[string]*Secret {
	secrets := map[string]*Secret{"bearer": c.Bearer, "signing": c.Signing}
	if c.Header != nil {
		secrets["header"] = &c.Header.Secret
	}
	if c.Query != nil {
		secrets["query"] = &c.Query.Secret
	}
	if c.Basic != nil {
		secrets["basic"] = &c.Basic.Secret
	}
	if c.OAuth2 != nil {
		secrets["oauth2"] = &c.OAuth2.Secret
	}
	maps.DeleteFunc(secrets, func(_ string, s *Secret) bool { return s == nil })
	return secrets
}

func (c Credential) build(path string) (*credential.Credential, error) {
	origins, err := credentialOrigins(path+".origins", c.Origins)
	if err != nil {
		return nil, err
	}
	secrets := c.secrets()
	if len(secrets) != 1 {
		return nil, document.Errorf(path, "set exactly one of bearer, header, query, basic, oauth2 and signing")
	}
	kind := slices.Collect(maps.Keys(secrets))[0]
	path += "." + kind
	secret, err := secrets[kind].build(path)
	if err != nil {
		return nil, err
	}
	scheme := credential.Bearer()
	switch {
	case c.Signing != nil:
		return credential.NewSigning(origins, secret), nil
	case c.OAuth2 != nil:
		secret, err = c.OAuth2.tokens(path, secret)
	case c.Header != nil:
		scheme, err = c.Header.scheme(path)
	case c.Query != nil:
		scheme, err = c.Query.scheme(path)
	case c.Basic != nil:
		scheme, err = c.Basic.scheme(path)
	}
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
