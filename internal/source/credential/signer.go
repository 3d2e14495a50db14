package credential

import (
	"context"
	"errors"
	"net/http"
)

// NewSigner returns a credential that has a function sign each request. The function keeps its own secrets.
func NewSigner(origins []string, sign func(request *http.Request, body []byte) error) *Credential {
	return &Credential{Origins: origins, secret: None{}, scheme: func(string) *Token { return &Token{} }, signer: sign}
}

// None is the secret of a credential that has none.
type None struct{}

// Read implements Secret.
func (None) Read(context.Context, string) (string, error) { return "", nil }

// SignRequest signs a finished request, if the credential came from NewSigner. It returns the token to redact
// with from now on, which knows the session token that a signature may carry and that S3's errors quote.
func (c *Credential) SignRequest(token *Token, request *http.Request, body []byte) (*Token, error) {
	if c.signer == nil {
		return token, nil
	}
	if err := c.signer(request, body); err != nil {
		if _, safe := errors.AsType[*Error](err); !safe { // Another error may quote a secret.
			err = &Error{Message: "the Sign function returned an error", Outage: true}
		}
		return token, err
	}
	session := request.Header.Get("X-Amz-Security-Token")
	if last := c.session.Load(); last != nil && last.secret == session {
		return last, nil
	}
	token = &Token{secret: session, echoes: echoesOf(session)}
	c.session.Store(token)
	return token, nil
}
