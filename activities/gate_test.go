package activities

import (
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	_ "github.com/pollkeeper/pollkeeper/internal/store/database/drivers" // for a store
)

func TestASharedOriginNeedsAStoreOnlyOnAWorker(t *testing.T) {
	config, err := parseConfig([]byte("origins: {'https://a.test': {shared: true}}"))
	require.NoError(t, err)
	assert.ErrorContains(t, Register(nil, config), "origins.https://a.test.shared: needs a store")
}

func TestASharedOriginIsHeldByItsStoreAndByOtherWorkers(t *testing.T) {
	var requests atomic.Int32
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	folder := filepath.Join(t.TempDir(), "data")
	config := Config{Origins: map[string]Origin{api: {Shared: true}}, Store: Store{SQLite: filepath.Join(folder, "store.db")}}
	first, second := workerWith(t, config), workerWith(t, config)

	require.NoError(t, os.WriteFile(folder, nil, 0o600)) // a file where the store's folder should be
	held := first(waitFor(api))
	assert.Equal(t, meter.Deferred, held.Result)
	assert.True(t, held.Unsent && held.Outage)
	assert.Contains(t, held.Cause, "the store failed")

	require.NoError(t, os.Remove(folder))
	assert.Equal(t, http.StatusTooManyRequests, first(waitFor(api)).Status)
	assert.Contains(t, second(waitFor(api+"/other")).PauseBy, "shared across")
	assert.EqualValues(t, 1, requests.Load())
}
