package grants_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/store/database/dbtest"
	"github.com/pollkeeper/pollkeeper/internal/store/grants"
)

// login is a token endpoint that accepts each refresh token once.
type login struct {
	mu     sync.Mutex
	issued int
	during func()
}

func (l *login) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if got := r.FormValue("refresh_token"); got != fmt.Sprint("refresh-", l.issued) && got != "by-hand" || r.FormValue("client_id") != "me" {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprint(w, `{"error": "invalid_grant"}`)
		return
	}
	if l.issued++; l.during != nil {
		l.during()
	}
	_, _ = fmt.Fprintf(w, `{"access_token": "access-%d", "refresh_token": "refresh-%[1]d", "expires_in": 3600}`, l.issued)
}

func serve(t *testing.T, l *login) string {
	server := httptest.NewServer(l)
	t.Cleanup(server.Close)
	return server.URL
}

func worker(t *testing.T, url, token string, store credential.GrantStore) (credential.Secret, string) {
	file := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte(token), 0o600))
	return credential.OAuth2(credential.OAuth2Client{TokenURL: url, ID: "me", Secret: credential.None{}, RefreshFile: file, Grants: store}), file
}

func expect(t *testing.T, tokens credential.Secret, rejected, want string) {
	t.Helper()
	got, err := tokens.Read(t.Context(), rejected)
	assert.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestWorkersShareOneRotation(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		url := serve(t, &login{})
		a, _ := worker(t, url, "refresh-0", grants.Store{DB: connect()})
		b, _ := worker(t, url, "refresh-0", grants.Store{DB: connect()})
		for _, step := range [][2]string{{"", "access-1"}, {"access-1", "access-2"}} {
			var all sync.WaitGroup
			for _, tokens := range []credential.Secret{a, b, a, b} {
				all.Go(func() { expect(t, tokens, step[0], step[1]) })
			}
			all.Wait()
		}

		late, file := worker(t, url, "refresh-0", grants.Store{DB: connect()})
		expect(t, late, "", "access-2")
		saved, err := os.ReadFile(file)
		require.NoError(t, err)
		assert.Equal(t, "refresh-2\n", string(saved))

		byHand, _ := worker(t, url, "by-hand", grants.Store{DB: connect()})
		expect(t, byHand, "", "access-3")

		revoked, _ := worker(t, url, "revoked", grants.Store{DB: connect()})
		_, err = revoked.Read(t.Context(), "")
		assert.ErrorContains(t, err, "authorise again")
	})
}

func TestATokenThatCannotBeSavedIsKeptButNotUsed(t *testing.T) {
	l := &login{}
	tokens, file := worker(t, serve(t, l), "refresh-0", nil)
	folder := filepath.Dir(file)
	l.during = func() { assert.NoError(t, os.Rename(folder, folder+".away")) }
	_, err := tokens.Read(t.Context(), "")
	require.ErrorContains(t, err, "cannot be saved")

	require.NoError(t, os.Rename(folder+".away", folder))
	expect(t, tokens, "", "access-1")
	saved, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "refresh-1\n", string(saved))
}

func TestACancelledPollLosesNoToken(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	tokens, _ := worker(t, serve(t, &login{during: cancel}), "refresh-0", nil)
	_, _ = tokens.Read(ctx, "")
	expect(t, tokens, "", "access-1")
}

func TestALeaseIsShortAndItsHolderRenewsIt(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, connect func() *database.DB) {
		db := connect()
		grant, unlock, err := grants.Store{DB: db}.Lock(t.Context(), "token")
		require.NoError(t, err)
		lease := func() (until, left int64) {
			assert.NoError(t, db.Read(t.Context(), func(tx *database.Tx) error {
				return tx.Row(`SELECT held_until, held_until - MICROS() FROM pollkeeper_grants`).Scan(&until, &left)
			}))
			return until, left
		}
		first, left := lease()
		assert.LessOrEqual(t, left, (10 * time.Second).Microseconds())
		require.Eventually(t, func() bool { until, _ := lease(); return until > first }, time.Minute, 50*time.Millisecond)
		require.NoError(t, unlock(t.Context(), grant))
		until, _ := lease()
		assert.Zero(t, until)
	})
}
