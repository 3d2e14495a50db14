package credential

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hookedStore calls a function as it locks and as it saves.
type hookedStore struct{ locking, saving func() }

func (s *hookedStore) Lock(_ context.Context, token string) (Grant, func(context.Context, Grant) error, error) {
	s.locking()
	return Grant{Refresh: token}, func(context.Context, Grant) error { s.saving(); return nil }, nil
}

func refreshing(t *testing.T, answer string) (context.Context, Secret, *hookedStore, string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	file, store := filepath.Join(t.TempDir(), "token"), &hookedStore{func() {}, func() {}}
	require.NoError(t, os.WriteFile(file, []byte("old"), 0o600))
	tokens := OAuth2(OAuth2Client{TokenURL: server.URL, ID: "c", Secret: None{}, RefreshFile: file, Grants: store})
	return WithTransport(t.Context(), server.Client().Transport), tokens, store, file
}

func TestTheFileHasARotatedTokenBeforeTheStore(t *testing.T) {
	for _, life := range []string{`3600`, `3599.5`, `"3599.5"`, `3.6e3`, `null`} {
		ctx, tokens, store, file := refreshing(t, `{"access_token": "a", "refresh_token": "new", "expires_in": `+life+`}`)
		var saved []byte
		store.saving = func() { saved, _ = os.ReadFile(file) }
		_, err := tokens.Read(ctx, "")
		require.NoError(t, err, life)
		assert.Equal(t, "new\n", string(saved), life)
	}
}

func TestAnErrorWithStatus200IsExplained(t *testing.T) {
	for code, want := range map[string]string{"bad_refresh_token": "authorise again", "other": "an error in place of a token"} {
		ctx, tokens, _, _ := refreshing(t, `{"error": "`+code+`"}`)
		_, err := tokens.Read(ctx, "")
		assert.ErrorContains(t, err, want)
	}
}

func TestAWaitForAnotherWorkerIsNamed(t *testing.T) {
	ctx, tokens, store, _ := refreshing(t, `{"access_token": "a"}`)
	short, cancel := context.WithCancel(ctx)
	defer cancel()
	freed := make(chan struct{})
	store.locking = func() { cancel(); <-freed }
	_, err := tokens.Read(short, "")
	close(freed)
	assert.ErrorContains(t, err, "another worker's refresh")
	_, err = tokens.Read(ctx, "")
	assert.NoError(t, err)
}
