package credential

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// adopted returns a credential that is the only one in a keyring's new config.
func adopted(k *Keyring, secret Secret) *Credential {
	c := New(nil, secret, Header("X-Key", ""))
	k.Adopt(map[string]*Credential{"api": c})
	return c
}

func TestACommandsOutputOutlastsAReloadUnlessTheCommandChanges(t *testing.T) {
	var k Keyring
	runs := filepath.Join(t.TempDir(), "runs")
	for _, step := range []struct{ letter, want string }{{"a", "a"}, {"a", "a"}, {"b", "ab"}} {
		token, err := adopted(&k, Command([]string{"sh", "-c", `printf $1 >> "$0"; cat "$0"`, runs, step.letter})).Token(t.Context())
		require.NoError(t, err)
		assert.Equal(t, step.want, token.Value)
	}
}

// failingStore holds nothing, and fails to save while err is set.
type failingStore struct{ err error }

func (s *failingStore) Lock(_ context.Context, token string) (Grant, func(context.Context, Grant) error, error) {
	return Grant{Refresh: token}, func(context.Context, Grant) error { return s.err }, nil
}

func TestAnUnsavedRefreshTokenOutlastsItsCredential(t *testing.T) {
	used := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		used <- r.FormValue("refresh_token")
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"access_token": "access%d", "refresh_token": "refresh%[1]d"}`, len(used))
	}))
	defer server.Close()
	ctx, file, store := WithTransport(t.Context(), server.Client().Transport), filepath.Join(t.TempDir(), "token"), &failingStore{errors.New("down")}
	require.NoError(t, os.WriteFile(file, []byte("refresh0"), 0o600))
	var k Keyring
	read := func(scope string) (*Token, error) {
		return adopted(&k, OAuth2(OAuth2Client{TokenURL: server.URL, ID: "c", Secret: None{}, Scopes: []string{scope}, RefreshFile: file, Grants: store})).Token(ctx)
	}

	_, err := read("jobs")
	require.ErrorContains(t, err, "cannot be saved")
	require.NoError(t, os.WriteFile(file, []byte("refresh0"), 0o600)) // as if the file had not taken it either
	store.err = nil
	k.Adopt(nil)
	for range 2 {
		token, err := read("reports")
		require.NoError(t, err)
		assert.Equal(t, "access2", token.Value)
	}

	require.Len(t, used, 2, "an unchanged client keeps its access token")
	assert.Equal(t, []string{"refresh0", "refresh1"}, []string{<-used, <-used})
}
