package activities

import (
	"maps"
	"net/url"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
)

// OAuth2Credential is an OAuth2 client whose secret is the client secret. Its access
// token is shared by all polls, and renewed before it expires and after a 401.
type OAuth2Credential struct {
	// TokenURL is the token endpoint, and the only place that gets the secret.
	TokenURL string `json:"token_url"`
	// ClientID names the client.
	ClientID string `json:"client_id"`
	// Scopes are those to ask for.
	Scopes []string `json:"scopes,omitempty"`
	// Params are more fields for the token request, such as "audience".
	Params map[string]string `json:"params,omitempty"`
	// RefreshToken chooses the refresh-token grant in place of client credentials. A public client then needs no secret.
	RefreshToken *RefreshToken `json:"refresh_token,omitempty"`
	Secret
}

// RefreshToken is where an OAuth2 refresh token is kept.
type RefreshToken struct {
	// File holds the token, and is replaced when the server rotates it. Its folder must be writable.
	File string `json:"file"`
}

func (o *OAuth2Credential) clientSecret(path string) (credential.Secret, error) {
	if o.RefreshToken != nil && o.Env == "" && o.File == "" && o.Command == nil && o.Func == nil {
		return credential.None{}, nil
	}
	return o.build(path)
}

// tokens checks the client's fields, and returns the secret that is its current access token.
func (o *OAuth2Credential) tokens(path string, shared credential.GrantStore) (credential.Secret, error) {
	secret, err := o.clientSecret(path)
	if err != nil {
		return nil, err
	}
	if _, err := weburl.Origin(o.TokenURL); err != nil {
		return nil, document.Errorf(path+".token_url", "%v", err)
	}
	if u, err := url.Parse(o.TokenURL); err != nil || u.User != nil {
		return nil, document.Errorf(path+".token_url", "must not hold a user or password")
	}
	if o.ClientID == "" {
		return nil, document.Errorf(path+".client_id", "is required")
	}
	params := url.Values{}
	for _, name := range slices.Sorted(maps.Keys(o.Params)) {
		if slices.Contains([]string{"grant_type", "scope", "client_id", "client_secret"}, name) || name == "refresh_token" && o.RefreshToken != nil {
			return nil, document.Errorf(path+".params."+name, "is set from the credential's own fields")
		}
		params.Set(name, o.Params[name])
	}
	client := credential.OAuth2Client{TokenURL: o.TokenURL, ID: o.ClientID, Secret: secret, Scopes: o.Scopes, Params: params, Grants: shared}
	if o.RefreshToken != nil {
		if client.RefreshFile = o.RefreshToken.File; client.RefreshFile == "" {
			return nil, document.Errorf(path+".refresh_token.file", "is required")
		}
	}
	return credential.OAuth2(client), nil
}
