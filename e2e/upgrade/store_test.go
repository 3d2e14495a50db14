package upgrade

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/store/database/dbtest"
	"github.com/pollkeeper/pollkeeper/spec"
)

// savedStore describes a store whose watch was cancelled before the catalogue's last page, with one event acknowledged.
type savedStore struct {
	Spec    json.RawMessage `json:"spec"`
	Kept    []spec.Event    `json:"kept"`
	Pending []spec.Event    `json:"pending"`
}

// databaseKind makes a database from a copy, or an empty one from none. It returns a function that copies it.
type databaseKind func(t *testing.T, copied []byte) (activities.Store, func() []byte)

func databaseKinds() map[string]databaseKind {
	return map[string]databaseKind{"sqlite": sqliteFrom, "postgres": postgresFrom}
}

func TestSavedStoresGoOn(t *testing.T) {
	t.Parallel()
	for name, restore := range databaseKinds() {
		for _, path := range saved(t, "stores/"+name+compressed) {
			t.Run(path, func(t *testing.T) {
				before, api := loadJSON[savedStore](t, strings.TrimSuffix(path, compressed)+".json"), newAPI()
				store, _ := restore(t, load(t, path))
				s := newStageWith(t, startEngine(t, ""), name, pollkeeper.Config{Transport: inProcess{api}, Store: store})
				watch := s.parse(string(before.Spec)).(spec.Watch)
				watch.Once = true

				id := s.start(watch)
				s.ends(id, spec.Satisfied)
				assert.Equal(t, []string{lastPage}, api.seen("/"), "the walk goes on where it stopped")
				assertAdded(t, before.Pending, s.inbox(id), "new 5", "new 6")

				items := catalogue()
				items[0] = strings.Replace(items[0], "2024", "2025", 1)
				items = slices.Delete(items, 1, 2)
				slices.Reverse(items)
				api.script("/items", list(items...))
				s.ends(s.start(watch), spec.Satisfied)
				assertAdded(t, before.Kept, s.kept(id), "new 5", "new 6", "updated 1", "deleted zwölf")
			})
		}
	}
}

func (s *stage) kept(id string) (events []spec.Event) {
	s.t.Helper()
	for event, err := range s.Events(s.ctx, id, time.Time{}) {
		require.NoError(s.t, err)
		events = append(events, event)
	}
	return events
}

func recordStores(t *testing.T, temporal client.Client, folder string) {
	for name, create := range databaseKinds() {
		api, id := newAPI(), "in-"+name
		api.script(lastPage, notForAnHour)
		store, copyOut := create(t, nil)
		s := newStageWith(t, temporal, id, pollkeeper.Config{Transport: inProcess{api}, Store: store})
		watch := s.parse(fmt.Sprintf("{kind: watch, id: %s, %s, version: ., store: true, retain: 36500d, changes: [new, updated, deleted]}", id, feedRules))
		s.until(s.start(watch), requested(3))
		s.ack(id, 1)
		s.cancel(id)
		encoded, err := spec.Encode(watch)
		require.NoError(t, err)
		save(t, filepath.Join(folder, name+".json"), encode(t, savedStore{encoded, s.kept(id), s.inbox(id)}))
		save(t, filepath.Join(folder, name+compressed), copyOut())
	}
}

func execute(t *testing.T, driver, address, statements string, args ...any) {
	t.Helper()
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), statements, args...)
	require.NoError(t, err)
	require.NoError(t, db.Close())
}

func sqliteFrom(t *testing.T, copied []byte) (activities.Store, func() []byte) {
	path := filepath.Join(t.TempDir(), "store.db")
	require.NoError(t, os.WriteFile(path, copied, 0o600))
	return activities.Store{SQLite: path}, func() []byte {
		execute(t, "sqlite", path, "VACUUM INTO ?", path+".copy")
		return load(t, path+".copy")
	}
}

// postgresFrom copies a schema as SQL that does not name it.
func postgresFrom(t *testing.T, copied []byte) (activities.Store, func() []byte) {
	address := dbtest.PostgresURL(t)
	if copied != nil {
		execute(t, "pgx", address, string(copied))
	}
	secret := &activities.Secret{Func: func(context.Context) (string, error) { return address, nil }}
	return activities.Store{Postgres: secret}, func() []byte {
		server, err := url.Parse(address)
		require.NoError(t, err)
		query := server.Query()
		schema := query.Get("search_path")
		query.Del("search_path")
		server.RawQuery = query.Encode()
		dump, err := exec.CommandContext(t.Context(), "pg_dump", "--inserts", "--no-owner", "--schema", schema, server.String()).Output()
		require.NoError(t, err)
		unwanted := regexp.MustCompile(`(?m)^(--|\\|SET |CREATE SCHEMA |SELECT pg_catalog\.set_config).*\n|` + schema + `\.`)
		return unwanted.ReplaceAll(dump, nil)
	}
}
