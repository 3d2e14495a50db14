package activities

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
)

// Credential is a secret and where it may go. Set exactly one of Bearer, Header,
// Query, Basic, OAuth2, SigV4, Sign, Signing and URL.
type Credential struct {
	// Origins are the only places it is sent, across redirects too. Each is a
	// scheme, a host and an optional port, such as "https://ci.example.com". Only url needs none.
	Origins []string `json:"origins"`
	// Methods are the only ones it is sent with, such as [GET, POST]. The default is GET.
	// A webhook needs POST here only if it has deliver.body.
	Methods []string `json:"methods,omitempty"`
	// Bearer sends "Authorization: Bearer SECRET".
	Bearer *Secret `json:"bearer,omitempty"`
	// Header sends the secret in a header of your choice.
	Header *HeaderCredential `json:"header,omitempty"`
	// Query sends the secret as a query parameter.
	Query *QueryCredential `json:"query,omitempty"`
	// Basic sends the secret as the password of HTTP basic authentication.
	Basic *BasicCredential `json:"basic,omitempty"`
	// OAuth2 sends a bearer token that it gets by the client-credentials or the refresh-token grant.
	OAuth2 *OAuth2Credential `json:"oauth2,omitempty"`
	// Signing signs webhooks as Standard Webhooks, and cannot be used for polling.
	// The secret is "whsec_" and then base64; the prefix may be left out.
	Signing *Secret `json:"signing,omitempty"`
	// URL is a webhook's URL that is itself the secret, as Slack's are. It cannot be used for polling.
	URL *Secret `json:"url,omitempty"`
	// SigV4 signs requests with AWS Signature Version 4 and AWS's usual credential chain.
	// The library links no AWS SDK, so a Go host must also set Sign.
	SigV4 *SigV4Credential `json:"sigv4,omitempty"`
	// Sign signs each finished request in place, and is called concurrently. It must not read the request's
	// Body, which it gets as bytes. An error is retried; its text is not shown, as it may hold a secret.
	// Of the headers that it sets, only X-Amz-Security-Token is redacted if a server echoes it.
	Sign func(request *http.Request, body []byte) error `json:"-"`
}

// SigV4Credential is the scope of an AWS signature.
type SigV4Credential struct {
	// Service is the service's signing name, such as "s3" or "execute-api".
	Service string `json:"service"`
	// Region is the service's region, such as "eu-west-1".
	Region string `json:"region"`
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
	secrets := map[string]*Secret{"bearer": c.Bearer, "signing": c.Signing, "url": c.URL}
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

func (c Credential) refreshes() bool { return c.OAuth2 != nil && c.OAuth2.RefreshToken != nil }

func (c Credential) build(path string, shared credential.GrantStore) (*credential.Credential, error) {
	if len(c.Origins) == 0 && c.URL == nil {
		return nil, document.Errorf(path+".origins", `list where the credential may go, such as ["https://ci.example.com"]`)
	}
	origins, err := credentialOrigins(path+".origins", c.Origins)
	if err != nil {
		return nil, err
	}
	if err := checkMethods(path+".methods", c.Methods); err != nil {
		return nil, err
	}
	built, err := c.buildKind(path, origins, shared)
	if err != nil {
		return nil, err
	}
	if built.ForWebhooks() && len(c.Methods) > 0 && !slices.Contains(c.Methods, http.MethodPost) {
		return nil, document.Errorf(path+".methods", "a webhook is always a POST; leave methods out")
	}
	built.Methods = c.Methods
	return built, nil
}

func checkMethods(path string, methods []string) error {
	for _, method := range methods {
		if known := []string{"GET", "POST", "PUT", "PATCH", "DELETE"}; !slices.Contains(known, method) {
			return document.Errorf(path, "%q is not one of %v", method, known)
		}
	}
	return nil
}

func (c Credential) buildKind(path string, origins []string, shared credential.GrantStore) (*credential.Credential, error) {
	secrets := c.secrets()
	switch signs := c.SigV4 != nil || c.Sign != nil; {
	case signs && len(secrets) > 0, !signs && len(secrets) != 1:
		return nil, document.Errorf(path, "set exactly one of bearer, header, query, basic, oauth2, sigv4, signing and url")
	case c.SigV4 != nil && (c.SigV4.Service == "" || c.SigV4.Region == ""):
		return nil, document.Errorf(path+".sigv4", "needs service and region, such as {service: s3, region: eu-west-1}")
	case signs:
		return credential.NewSigner(origins, c.Sign), nil
	case c.OAuth2 != nil:
		tokens, err := c.OAuth2.tokens(path+".oauth2", shared)
		return credential.New(origins, tokens, credential.Bearer()), err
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
	case c.URL != nil:
		return credential.NewURL(origins, secret), nil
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
