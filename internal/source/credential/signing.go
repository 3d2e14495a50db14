package credential

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// NewSigning returns a credential whose secret is never sent, and signs webhooks instead.
func NewSigning(origins []string, secret Secret) *Credential {
	scheme := func(secret string) *Token { return &Token{echoes: echoesOf(strings.TrimSpace(secret))} }
	return &Credential{Origins: origins, secret: secret, scheme: scheme, signs: true}
}

// Signs reports whether the credential came from NewSigning.
func (c *Credential) Signs() bool { return c.signs }

// Sign adds the Standard Webhooks headers. The secret is read as a receiver's library reads it: base64,
// after an optional "whsec_". Other text is refused, since a guess at its key would fail only at the receiver.
func (t *Token) Sign(header http.Header, id string, at time.Time, body []byte) error {
	signer, err := webhooks.NewWebhook(strings.TrimSpace(t.secret))
	if err != nil {
		return &Error{Message: `a signing secret must be "whsec_" and then base64, with its padding; ` +
			`encode a plain-text secret, or make one with: echo "whsec_$(openssl rand -base64 32)"`}
	}
	signature, err := signer.Sign(id, at, body)
	if err != nil {
		return &Error{Message: "cannot sign: " + err.Error()}
	}
	header.Set(webhooks.HeaderWebhookID, id)
	header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(at.Unix(), 10))
	header.Set(webhooks.HeaderWebhookSignature, signature)
	return nil
}
