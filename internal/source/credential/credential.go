// Package credential reads a worker's secrets, says how and where each may be
// sent, and removes them from what servers send back.
package credential

import (
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

// Credential is a secret, how it is sent, and the origins that may see it.
type Credential struct {
	Origins []string
	// Methods are those that it may go with. None means only GET.
	Methods []string

	secret  Secret
	scheme  Scheme
	signs   bool
	isURL   bool
	signer  func(*http.Request, []byte) error
	session atomic.Pointer[Token] // It redacts the session token of the latest signed request.
	last    atomic.Pointer[Token] // It is reused while the secret stays the same.
}

// New returns a credential for origins, each in the form that weburl.Origin returns.
func New(origins []string, secret Secret, scheme Scheme) *Credential {
	return &Credential{Origins: origins, secret: secret, scheme: scheme}
}

// Lists reports whether the credential may go to origin.
func (c *Credential) Lists(origin string) bool {
	return slices.Contains(c.Origins, origin) || c.isURL && len(c.Origins) == 0
}

// Token returns what to send now. Errors are of type *Error.
func (c *Credential) Token(ctx context.Context) (*Token, error) { return c.read(ctx, "") }

// Renew reads the secret afresh after a server rejected a token, and reports
// whether there is now a different one.
func (c *Credential) Renew(ctx context.Context, rejected *Token) (bool, error) {
	fresh, err := c.read(ctx, rejected.secret)
	return err == nil && fresh.Value != rejected.Value, err
}

func (c *Credential) read(ctx context.Context, rejected string) (*Token, error) {
	secret, err := c.secret.Read(ctx, rejected)
	if err != nil {
		return nil, err
	}
	if last := c.last.Load(); last != nil && last.secret == secret {
		return last, nil
	}
	token := c.scheme(secret)
	token.secret = secret
	c.last.Store(token)
	return token, nil
}

// Token is one reading of a credential, ready to send. It must not be changed.
type Token struct {
	// Either Header or Param names where Value goes. A token that signs, or is a URL, has neither.
	Header, Param, Value string

	secret string
	echoes []echo
}

// Scheme turns a secret into a token.
type Scheme func(secret string) *Token

// Bearer sends the secret as "Authorization: Bearer SECRET".
func Bearer() Scheme { return Header("Authorization", "Bearer ") }

// Header sends the secret in a header, after prefix.
func Header(name, prefix string) Scheme {
	return func(secret string) *Token {
		secret = strings.TrimSpace(secret)
		return &Token{Header: name, Value: prefix + secret, echoes: echoesOf(secret)}
	}
}

// Query sends the secret as a query parameter.
func Query(name string) Scheme {
	return func(secret string) *Token {
		secret = strings.TrimSpace(secret)
		return &Token{Param: name, Value: secret, echoes: echoesOf(secret)}
	}
}

// Basic sends the secret as user's password.
func Basic(user string) Scheme {
	return func(secret string) *Token {
		encoded := base64.StdEncoding.EncodeToString([]byte(user + ":" + secret))
		echoes := echoesOf(encoded, strings.TrimRight(encoded, "="), secret)
		return &Token{Header: "Authorization", Value: "Basic " + encoded, echoes: echoes}
	}
}
