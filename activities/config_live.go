package activities

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/sink"
	"github.com/pollkeeper/pollkeeper/internal/source"
	"github.com/pollkeeper/pollkeeper/internal/source/credential"
	"github.com/pollkeeper/pollkeeper/internal/source/fetch"
	"github.com/pollkeeper/pollkeeper/internal/source/origin"
	"github.com/pollkeeper/pollkeeper/internal/store/database"
	"github.com/pollkeeper/pollkeeper/internal/store/origins"
)

// liveConfig passes each call to the config that a worker loaded last. What must outlast a config is in the gate and the keyring.
type liveConfig struct {
	db      *database.DB // nil without a store
	gate    *origin.Gate
	keyring credential.Keyring

	loading sync.Mutex
	current atomic.Pointer[loadedConfig]
}

// loadedConfig is a config and what was built from it.
type loadedConfig struct {
	config  Config
	limits  map[string]origin.Limits
	client  *fetch.Client
	sources source.Source
	sinks   map[string]sink.Sink // a file sink locks its file, so it takes turns with its copy from an earlier config
}

func newLiveConfig(db *database.DB) *liveConfig {
	return &liveConfig{db: db, gate: origin.New(nil, origin.SystemClock{}, origin.Sharing{Store: origins.Store{DB: db}, Warn: logUnshared})}
}

// load applies all of a config, or else none of it. Requests and deliveries in flight end under the old one.
func (l *liveConfig) load(config Config) (err error) {
	l.loading.Lock()
	defer l.loading.Unlock()
	old, next := l.current.Load(), &loadedConfig{config: config}
	if next.limits, err = config.gateLimits(l.db); err != nil {
		return err
	}
	if field := old.fixedFieldChangedBy(next); field != "" {
		return document.Errorf(field, "cannot change while the worker runs; undo that change, or restart the worker")
	}
	if next.sinks, err = config.sinks(); err != nil {
		return err
	}
	options, err := config.clientOptions(l.db)
	if err != nil {
		return err
	}
	next.client = fetch.New(options) // the old client's connections may go where the new network rules forbid
	if next.sources, err = sourcesOf(config, next.client); err != nil {
		return err
	}
	l.keyring.Adopt(options.Credentials)
	l.gate.SetLimits(next.limits)
	l.current.Store(next)
	if old != nil {
		go old.client.Close() // it waits for any refresh in flight
	}
	return nil
}

// fixedFieldChangedBy names the first field that a running worker cannot change and that next does, or returns "".
// The receiver is nil before the first config.
func (c *loadedConfig) fixedFieldChangedBy(next *loadedConfig) string {
	switch {
	case c == nil:
		return ""
	case !reflect.DeepEqual(c.config.Store, next.config.Store):
		return "store"
	case c.config.maxShifts() != next.config.maxShifts():
		return "max_shifts"
	case c.config.SearchAttributes != next.config.SearchAttributes:
		return "search_attributes"
	case c.config.Nexus != next.config.Nexus:
		return "nexus"
	}
	for _, name := range slices.Sorted(maps.Keys(c.limits)) {
		if limits, listed := next.limits[name]; listed && limits.Shared != c.limits[name].Shared {
			return "origins." + name + ".shared" // its queue and its breaker cannot move into or out of the store
		}
	}
	return ""
}

// close waits for refresh tokens to be saved, and drops the idle connections.
func (l *liveConfig) close() {
	l.keyring.Settle()
	l.current.Load().client.Close()
}

func (l *liveConfig) sinks() map[string]sink.Sink { return l.current.Load().sinks }

func (l *liveConfig) Do(ctx context.Context, request source.Request) (source.Response, *source.Error) {
	return l.current.Load().sources.Do(ctx, request)
}

func (l *liveConfig) Post(ctx context.Context, message fetch.Message) (source.Response, *source.Error) {
	return l.current.Load().client.Post(ctx, message)
}

func (l *liveConfig) Permits(request source.Request) *source.Error {
	return l.current.Load().client.Permits(request)
}

func (l *liveConfig) Lists(credential, origin string) bool {
	return l.current.Load().client.Lists(credential, origin)
}
