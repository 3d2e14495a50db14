package upgrade

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper/spec"
)

// savedCheckpoint is a watch that was cancelled before the catalogue's last page, with some events acknowledged.
type savedCheckpoint struct {
	Spec    json.RawMessage `json:"spec"` // with the checkpoint
	Pending []spec.Event    `json:"pending"`
}

func TestSavedCheckpointsGoOn(t *testing.T) {
	t.Parallel()
	temporal := startEngine(t, "")
	for i, path := range saved(t, "checkpoints/*") {
		t.Run(path, func(t *testing.T) {
			before, api := loadJSON[savedCheckpoint](t, path), newAPI()
			s := newStage(t, temporal, fmt.Sprint("queue-", i), api)
			watch := s.parse(string(before.Spec)).(spec.Watch)
			watch.Once = true

			id := s.start(watch)
			receipt := s.ends(id, spec.Satisfied)
			assert.Equal(t, []string{lastPage}, api.seen("/"), "the walk goes on where it stopped")
			assertAdded(t, before.Pending, s.inbox(id), "new 5", "new 6")

			// On one page and in reverse nothing looks familiar, so only the ledger's hashes can tell what is known.
			items := catalogue()
			items[0] = strings.Replace(items[0], "2024", "2025", 1)
			slices.Reverse(items)
			api.script("/items", list(items...))
			watch.Checkpoint = receipt.Checkpoint
			s.ends(s.start(watch), spec.Satisfied)
			assertAdded(t, before.Pending, s.inbox(id), "new 5", "new 6", "updated 1")
		})
	}
}

// assertAdded checks that an inbox has the saved events, IDs included, and then only those described.
func assertAdded(t *testing.T, before, inbox []spec.Event, want ...string) {
	t.Helper()
	require.NotEmpty(t, before)
	require.GreaterOrEqual(t, len(inbox), len(before))
	assert.Equal(t, string(encode(t, before)), string(encode(t, inbox[:len(before)])))
	var added []string
	for _, event := range inbox[len(before):] {
		added = append(added, fmt.Sprint(event.Change, " ", event.Key))
	}
	assert.Equal(t, want, added)
	ids := map[string]bool{}
	for _, event := range inbox {
		ids[event.ID] = true
	}
	assert.Len(t, ids, len(inbox), "no two events share an ID")
}

// recordCheckpoints saves one for each way in which a version is hashed.
func recordCheckpoints(t *testing.T, temporal client.Client, folder string) {
	for id, version := range map[string]string{"by-time": "updated: .at", "by-content": "version: ."} {
		api := newAPI()
		api.script(lastPage, notForAnHour)
		s := newStage(t, temporal, id, api)
		watch := s.parse(fmt.Sprintf("{kind: watch, id: %s, %s, %s}", id, feedRules, version)).(spec.Watch)
		s.until(s.start(watch), requested(3))
		s.ack(id, 1)
		watch.Checkpoint = s.cancel(id).Checkpoint
		encoded, err := spec.Encode(watch)
		require.NoError(t, err)
		save(t, filepath.Join(folder, id+".json"), encode(t, savedCheckpoint{encoded, s.inbox(id)}))
	}
}
