package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/spec"
)

// printedChanges returns words such as "new a" for each event that the process printed.
func (p *process) printedChanges() (changes []string) {
	p.t.Helper()
	for line := range strings.Lines(p.stdout.String()) {
		var event spec.Event
		require.NoError(p.t, json.Unmarshal([]byte(line), &event), line)
		changes = append(changes, string(event.Change)+" "+event.Key)
	}
	return changes
}

func TestAStateDirectoryHasAStoreWithNoConfig(t *testing.T) {
	t.Parallel()
	dir, list := filepath.Join(t.TempDir(), "state"), newAPI(t, listing("a", "b"), listing("a", "b"), listing("b", "c"))
	command := func(args ...string) *process { return launch(t, append(args, "--state", dir)...) }
	watch := func(flags ...string) []string {
		return command(append([]string{"watch", list.url, "--id", "w", "--items", ".items", "--once"}, flags...)...).exits(0).printedChanges()
	}

	assert.Equal(t, []string{"new a", "new b"}, watch())
	assert.NoFileExists(t, filepath.Join(dir, "store.db"), "nothing has used it")
	assert.Empty(t, watch("--store"))
	assert.Equal(t, []string{"new c", "deleted a"}, watch("--store", "--changes", "new,deleted"))
	assert.FileExists(t, filepath.Join(dir, "store.db"))

	assert.Equal(t, []string{"new c", "deleted a"}, command("events", "w", "--since", "1h").exits(0).printedChanges())
	assert.Contains(t, command("replay", "w", "--since", "1h").exits(1).stderr.String(), "has ended")
	command("forget", "w").exits(0)
	assert.Equal(t, []string{"new b", "new c"}, watch("--store"))
}

func TestCommandsReachAStoreThatAConfigNames(t *testing.T) {
	t.Parallel()
	dir, config := filepath.Join(t.TempDir(), "state"), writeFile(t, "worker.yaml", "store: {sqlite: own.db}")
	launch(t, "watch", newAPI(t, listing("a")).url, "--id", "w", "--items", ".items", "--once", "--store", "--state", dir, "--config", config).exits(0)
	assert.NoFileExists(t, filepath.Join(dir, "store.db"))

	assert.Contains(t, launch(t, "events", "w", "--state", dir).exits(1).stderr.String(), "--config")
	assert.Equal(t, []string{"new a"}, launch(t, "events", "w", "--state", dir, "--config", config).exits(0).printedChanges())
}

func TestAStoredInboxIsReadAcknowledgedAndReplayed(t *testing.T) {
	t.Parallel()
	_, _ = shared.binary() // before the stage's clock starts; launch reports a failure
	s := newStage(t).withWorker(pollkeeper.Config{Store: activities.Store{SQLite: filepath.Join(t.TempDir(), "store.db")}})
	command := func(args ...string) *process { return onStage(s, args...) }
	watch := listWatch(newAPI(t, listing("a", "b")).url)
	watch.ID, watch.Store = s.queue, true
	id := s.start(watch)

	first := command("inbox", id, "--wait", "--ack").exits(0)
	assert.Equal(t, []string{"new a", "new b"}, first.printedChanges())
	assert.Empty(t, command("inbox", id).exits(0).stdout.String())
	assert.Equal(t, "2 events to replay\n", command("replay", id, "--since", "1h").exits(0).stdout.String())
	assert.Equal(t, first.stdout.String(), command("inbox", id).exits(0).stdout.String())
	command("forget", id).exits(2)

	s.cancel(id)
	assert.Equal(t, first.stdout.String(), command("inbox", id).exits(0).stdout.String())
}

func TestSteeringAStoredWatchWithNoProcessMakesNoRequest(t *testing.T) {
	t.Parallel()
	gate, dir := newGate(), filepath.Join(t.TempDir(), "state")
	list := newAPI(t, gate.before(body(`{"items": []}`)))
	steer := func(command string) *process { return launch(t, command, "w", "--state", dir, "--json").exits(0) }
	owner := launch(t, "watch", list.url, "--id", "w", "--items", ".items", "--every", "10m", "--store", "--state", dir)
	receive(t, gate.reached)
	gate.open()
	steer("pause") // This returns once the reply is recorded.
	owner.signal(os.Kill).exits(-1)

	steer("poll-now")
	receipt := steer("hand-off").receipt()

	requireEnding(t, receipt, spec.HandedOff, spec.ReasonRequested)
	assert.Equal(t, 1, list.requests())
	assert.Equal(t, 1, receipt.Spent.Requests)
}
