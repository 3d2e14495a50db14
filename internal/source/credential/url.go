package credential

import (
	"net/url"
	"strings"
)

// NewURL returns a credential whose secret is a webhook's whole URL. With no origins, it may name any.
func NewURL(origins []string, secret Secret) *Credential {
	scheme := func(secret string) *Token {
		secret = strings.TrimSpace(secret)
		parts := []string{secret}
		if u, err := url.Parse(secret); err == nil {
			parts = append(parts, u.Path, u.RawQuery)
		}
		return &Token{Value: secret, echoes: echoesOf(parts...)}
	}
	return &Credential{Origins: origins, secret: secret, scheme: scheme, isURL: true}
}

// IsURL reports whether the credential came from NewURL. Its token's Value is then the URL.
func (c *Credential) IsURL() bool { return c.isURL }

// ForWebhooks reports whether the credential serves webhooks and nothing else.
func (c *Credential) ForWebhooks() bool { return c.signs || c.isURL }
