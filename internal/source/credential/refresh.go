package credential

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"
)

// saveTimeout bounds the saving of a grant.
const saveTimeout = 15 * time.Second

// Grant is the result of the latest refresh.
type Grant struct {
	Refresh string `json:"refresh"`
	Access  string `json:"access"`
	// Request is the scopes and parameters that Access was asked with.
	Request string `json:"request"`
	// RenewAt and Expires are zero if the server gave no lifetime.
	RenewAt time.Time `json:"renew_at"`
	Expires time.Time `json:"expires"`
	// Refreshes counts the refreshes so far, to tell the newer of two grants.
	Refreshes int `json:"refreshes"`
}

// GrantStore lets workers share a grant whose refresh token rotates.
type GrantStore interface {
	// Lock waits until no other worker holds the grant that a refresh token, current or spent, belongs to.
	// It returns that grant, which for an unknown token has only that token. Unlock saves one and frees the lock.
	Lock(ctx context.Context, refreshToken string) (held Grant, unlock func(context.Context, Grant) error, err error)
}

// noStore serves a worker that shares nothing but the file.
type noStore struct{}

func (noStore) Lock(_ context.Context, token string) (Grant, func(context.Context, Grant) error, error) {
	return Grant{Refresh: token}, func(context.Context, Grant) error { return nil }, nil
}

// unsavedGrant is a grant that the file or the store has yet to take. A server accepts a rotating token only once,
// so it may be the only copy.
type unsavedGrant struct {
	Grant
	inFile  string // This is the token that was in the file.
	inStore string // This is a token by which the store finds the grant.
}

// rotation is what a worker knows of one file's refresh token.
type rotation struct {
	rotating sync.Mutex // It is held while the token may be changing.
	unsaved  *unsavedGrant
}

func (r *rotation) settle() {
	r.rotating.Lock()
	defer r.rotating.Unlock()
}

// Settle waits for a refresh in flight. A process that ended during one would lose the rotated token.
func (c *Credential) Settle() {
	if a, ok := c.secret.(*accessToken); ok {
		a.settle()
	}
}

// rotate gets an access token by the refresh-token grant, and returns it only once its refresh token is saved.
func (a *accessToken) rotate(ctx context.Context, rejected string) (value string, life time.Duration, err error) {
	a.rotating.Lock()
	defer a.rotating.Unlock()
	file, err := lockTokenFile(ctx, a.client.RefreshFile)
	if err != nil {
		return "", 0, err
	}
	defer file.unlock()
	inFile, err := file.read(ctx)
	if err != nil {
		return "", 0, err
	}
	known := inFile
	if a.unsaved != nil && (inFile == a.unsaved.inFile || inFile == a.unsaved.Refresh) {
		known = a.unsaved.inStore
	} else {
		a.unsaved = nil
	}
	a.awaitsStore.Store(true)
	grant, unlock, err := a.client.Grants.Lock(ctx, known)
	a.awaitsStore.Store(false)
	if err != nil {
		return "", 0, &Error{Message: "cannot get the refresh token from the store: " + err.Error(), Outage: true}
	}
	if a.unsaved != nil && a.unsaved.Refreshes > grant.Refreshes {
		grant = a.unsaved.Grant
	}
	// The time spent waiting for locks must not cut short a request whose answer cannot be had again.
	ctx = context.WithoutCancel(ctx)
	grant, refused := a.renewGrant(ctx, grant, rejected)

	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	// The file is first, because a stalled store may take longer than a stopping process has.
	if err := errors.Join(file.replace(ctx, inFile, grant.Refresh), unlock(ctx, grant)); err != nil {
		a.unsaved = &unsavedGrant{grant, inFile, known}
		message := "the refresh token cannot be saved, so it is kept in memory and its access token is not used yet; do not stop the worker: " +
			strings.ReplaceAll(err.Error(), "\n", "; ")
		slog.WarnContext(ctx, message) // No poll fails while the old access token is valid.
		return "", 0, &Error{Message: message, Outage: true}
	}
	a.unsaved = nil
	if refused != nil {
		return "", 0, refused
	}
	if !grant.Expires.IsZero() {
		life = grant.Expires.Sub(a.now())
	}
	value, err = clean("the access token", grant.Access)
	return value, life, err
}

// renewGrant refreshes a grant, unless its access token will do. After an error it returns the grant as it was.
func (a *accessToken) renewGrant(ctx context.Context, grant Grant, rejected string) (Grant, error) {
	request := a.client.request()
	if grant.Request == request && grant.Access != rejected && (grant.RenewAt.IsZero() || a.now().Before(grant.RenewAt)) {
		return grant, nil
	}
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	token, err := a.ask(ctx, grant.Refresh)
	if err != nil {
		return grant, err
	}
	// x/oauth2 fills in the refresh token that was sent if the answer has none.
	grant = Grant{Refresh: token.RefreshToken, Access: token.AccessToken, Request: request, Refreshes: grant.Refreshes + 1}
	if !token.Expiry.IsZero() {
		grant.RenewAt, grant.Expires = lifetime(a.now(), time.Until(token.Expiry))
	}
	return grant, nil
}
