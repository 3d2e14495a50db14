package engine_test

import (
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/engine"
)

func TestTheHTTPAPIServesProgramsAndNotWebPages(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	_, err = engine.Start(t.Context(), engine.Options{HTTPAddress: address})
	require.ErrorContains(t, err, "HTTP API address "+address+": already in use")
	require.NoError(t, listener.Close())
	start(t, engine.Options{HTTPAddress: address})

	statusOf := func(change func(*http.Request)) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/api/v1/namespaces/default/workflows", nil)
		require.NoError(t, err)
		change(request)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}
	assert.Equal(t, http.StatusOK, statusOf(func(*http.Request) {}))
	assert.Equal(t, http.StatusForbidden, statusOf(func(r *http.Request) { r.Header.Set("Origin", "https://example.com") }))
	assert.Equal(t, http.StatusForbidden, statusOf(func(r *http.Request) { r.Host = "example.com" }))
}
