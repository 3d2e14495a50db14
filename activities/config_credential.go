package activities

import (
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
