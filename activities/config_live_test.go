package activities

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/spec"
)

func loaded(t *testing.T, config Config) *liveConfig {
	live := newLiveConfig(nil)
	require.NoError(t, live.load(config))
	t.Cleanup(live.close)
	return live
}

func TestARefusedReloadChangesNothing(t *testing.T) {
	for want, config := range map[string]Config{
		"store: cannot change":             {Store: Store{SQLite: "other.db"}},
		"max_shifts: cannot change":        {MaxShifts: 5},
		"search_attributes: cannot change": {SearchAttributes: true},
		"nexus: cannot change":             {Nexus: true},
		"needs a store":                    {Origins: map[string]Origin{"https://api.test": {Shared: true}}},
		"tls: ca":                          {Origins: map[string]Origin{"https://api.test": {Breaker: &Breaker{}, TLS: TLS{CA: "missing.pem"}}}},
		"network.deny":                     {Network: Network{Deny: []string{"10.0.0.0/99"}}},
	} {
		live := loaded(t, Config{MaxShifts: defaultMaxShifts})
		config.Sinks = map[string]Sink{"new": {File: "new.ndjson"}}
		assert.ErrorContains(t, live.load(config), want)
		assert.Empty(t, live.sinks(), want)
		assert.Empty(t, live.gate.Breakers(), want)
	}
}

func TestAListedOriginCannotBecomeShared(t *testing.T) {
	withOrigin := func(o Origin) *loadedConfig {
		limits, err := Config{Origins: map[string]Origin{"https://api.test": o}}.limits()
		require.NoError(t, err)
		return &loadedConfig{limits: limits}
	}
	own, shared := withOrigin(Origin{Rate: "1/s"}), withOrigin(Origin{Rate: "1/s", Shared: true})
	assert.Equal(t, "origins.https://api.test.shared", own.fixedFieldChangedBy(shared))
	assert.Empty(t, new(loadedConfig).fixedFieldChangedBy(shared), "a new origin may be shared")
}

func TestNewNetworkRulesApplyToAKeptConnection(t *testing.T) {
	request := source.Request{URL: serve(t, func(http.ResponseWriter, *http.Request) {})}
	live := loaded(t, Config{})
	_, failure := live.Do(t.Context(), request)
	require.Nil(t, failure)

	require.NoError(t, live.load(Config{Network: Network{Deny: []string{"127.0.0.1"}}}))

	_, failure = live.Do(t.Context(), request)
	require.NotNil(t, failure)
	assert.Equal(t, source.Refused, failure.Kind)
}

func TestCopiesOfAFileSinkTakeTurns(t *testing.T) {
	const copies, events = 4, 20
	config := Config{Sinks: map[string]Sink{"archive": {File: filepath.Join(t.TempDir(), "events.ndjson")}}}
	live := loaded(t, config)
	var writers sync.WaitGroup
	for range copies {
		require.NoError(t, live.load(config))
		archive := live.sinks()["archive"]
		writers.Go(func() {
			var batch []spec.Event
			for i := range events {
				batch = append(batch, spec.Event{ID: fmt.Sprint("e-", i+1), Watch: "w", Item: []byte(`{}`)})
				assert.NoError(t, archive.Deliver(t.Context(), "w", batch))
			}
		})
	}
	writers.Wait()

	written, err := os.ReadFile(config.Sinks["archive"].File)
	require.NoError(t, err)
	assert.Equal(t, events, strings.Count(string(written), "\n"), "each event is written once")
}
