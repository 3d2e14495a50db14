// Package grants lets workers share OAuth2 grants whose refresh tokens rotate, and stores no token in clear.
//
// A grant is encrypted with a key of its own. For each refresh token that it has had, a row holds that
// key, encrypted with the token. So any token, however old, leads to its grant, and an unknown one starts another.
package grants

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
)

const (
	retryGap = 100 * time.Millisecond
	// leaseTime is how long the lock of a worker that has died lasts. A living one renews it each renewGap.
	leaseTime = 10 * time.Second
	renewGap  = 2 * time.Second
)

var errHeld = errors.New("another worker is refreshing it")

// Store is a credential.GrantStore in a database.
type Store struct{ DB *database.DB }

// Lock implements credential.GrantStore. The lock is a lease, since no transaction may last as long as a request.
func (s Store) Lock(ctx context.Context, token string) (grant credential.Grant, unlock func(context.Context, credential.Grant) error, err error) {
	held := lease{db: s.DB, holder: rand.Text()}
	for {
		err = s.DB.Write(ctx, func(tx *database.Tx) (err error) {
			grant, err = held.take(tx, token)
			return err
		})
		if err == nil {
			break
		} else if !errors.Is(err, errHeld) || times.Sleep(ctx, retryGap) != nil {
			return grant, nil, err
		}
	}
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	go held.renew(renewing)
	return grant, func(ctx context.Context, grant credential.Grant) error {
		defer stop()
		return held.release(ctx, grant)
	}, nil
}

// lease is one worker's hold on a grant.
type lease struct {
	db     *database.DB
	holder string
	key    secret
}

func (l *lease) take(tx *database.Tx, token string) (grant credential.Grant, err error) {
	if l.key, err = keyOf(tx, secret(token), secret(rand.Text())); err != nil {
		return grant, err
	}
	var sealed string
	err = tx.Row(`INSERT INTO pollkeeper_grants (id, sealed, refreshes, holder, held_until) VALUES ($1, '', 0, $2, MICROS() + $3)
		ON CONFLICT (id) DO UPDATE SET holder = excluded.holder, held_until = excluded.held_until
		WHERE pollkeeper_grants.held_until < MICROS() RETURNING sealed`,
		l.key.id(), l.holder, leaseTime.Microseconds()).Scan(&sealed)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return grant, errHeld
	case err != nil || sealed == "":
		return credential.Grant{Refresh: token}, err
	}
	plain, err := l.key.open(sealed)
	if err != nil {
		return grant, err
	}
	err = json.Unmarshal(plain, &grant)
	return grant, err
}

// renew extends the lease until the context ends. A renewal that fails is left to the next.
func (l *lease) renew(ctx context.Context) {
	for times.Sleep(ctx, renewGap) == nil {
		_ = l.db.Write(ctx, func(tx *database.Tx) error {
			return tx.Exec(`UPDATE pollkeeper_grants SET held_until = MICROS() + $3 WHERE id = $1 AND holder = $2`, l.key.id(), l.holder, leaseTime.Microseconds())
		})
	}
}

// release keeps trying while the context lasts, because other workers would otherwise send a spent token.
func (l *lease) release(ctx context.Context, grant credential.Grant) error {
	plain, err := json.Marshal(grant)
	if err != nil {
		return err
	}
	save := func(tx *database.Tx) error {
		if _, err := keyOf(tx, secret(grant.Refresh), l.key); err != nil {
			return err
		}
		if err := tx.Exec(`UPDATE pollkeeper_grants SET sealed = $2, refreshes = $3 WHERE id = $1 AND refreshes < $3`,
			l.key.id(), l.key.seal(plain), grant.Refreshes); err != nil {
			return err
		}
		return tx.Exec(`UPDATE pollkeeper_grants SET holder = '', held_until = 0 WHERE id = $1 AND holder = $2`, l.key.id(), l.holder)
	}
	for {
		if err := l.db.Write(ctx, save); err == nil || times.Sleep(ctx, retryGap) != nil {
			return err
		}
	}
}

// keyOf returns the key of a token's grant. An unknown token is given the offered one.
func keyOf(tx *database.Tx, token, offered secret) (secret, error) {
	var sealed string
	if err := tx.Row(`INSERT INTO pollkeeper_grant_keys (token, sealed) VALUES ($1, $2)
		ON CONFLICT (token) DO UPDATE SET sealed = pollkeeper_grant_keys.sealed RETURNING sealed`,
		token.id(), token.seal([]byte(offered))).Scan(&sealed); err != nil {
		return "", err
	}
	key, err := token.open(sealed)
	return secret(key), err
}
