package upgrade

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

var victimDir = flag.String("victim", "", "for the recorder: run a wait and a watch in this state directory until killed")

const (
	stateWait, stateWatch = "wait", "watch"
	stateBudget           = 100 // requests
)

// atKill is what was true of a saved state directory when its owner was killed.
type atKill struct {
	At           time.Time    `json:"at"`
	WaitRequests int          `json:"wait_requests"`
	Pending      []spec.Event `json:"pending"`
}

// openState sets search attributes, because Temporal files them under the database's path, which a copy changes.
func openState(t *testing.T, dir string, api *fakeAPI) *stage {
	t.Helper()
	config := pollkeeper.Config{Transport: inProcess{api}, SearchAttributes: true}
	return newStageWith(t, startEngine(t, dir), pollkeeper.DefaultTaskQueue, config)
}

func TestSavedStateDirectoriesGoOn(t *testing.T) {
	t.Parallel()
	for _, folder := range saved(t, "state") {
		t.Run(folder, func(t *testing.T) {
			before := loadJSON[atKill](t, folder+".json")
			if time.Until(before.At) > time.Minute {
				t.Skipf("the clock is behind the recording of %s, and Temporal's timers would wait for it", before.At)
			}
			dir, api := t.TempDir(), newAPI()
			files, err := os.ReadDir(folder)
			require.NoError(t, err)
			for _, file := range files {
				data := load(t, filepath.Join(folder, file.Name()))
				require.NoError(t, os.WriteFile(filepath.Join(dir, strings.TrimSuffix(file.Name(), compressed)), data, 0o600))
			}
			api.script("/job", job("passed"))
			s := openState(t, dir, api)

			wait := s.ends(stateWait, spec.Satisfied)
			assert.True(t, wait.StartedAt.Before(before.At))
			assert.Equal(t, "running", wait.Transitions[0].State)
			assert.False(t, wait.Spent.Exact, "its shift was lost")
			assert.GreaterOrEqual(t, wait.Spent.Requests, before.WaitRequests+len(api.seen("/job")))
			assert.LessOrEqual(t, wait.Spent.Requests, stateBudget)

			s.ends(stateWatch, spec.Satisfied)
			assert.Equal(t, []string{lastPage}, api.seen("/items"), "the walk goes on where it stopped")
			assertAdded(t, before.Pending, s.inbox(stateWatch), "new 5", "new 6")
		})
	}
}

// recordState runs TestVictim in another process, kills that, and saves all that it leaves.
func recordState(t *testing.T, folder string) {
	dir, err := os.MkdirTemp("/tmp", "pollkeeper-") // the database holds its own path, which must say nothing of the machine
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestVictim$", "-victim="+dir)
	victim.Stderr = t.Output()
	stdout, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	line, _ := bufio.NewReader(stdout).ReadBytes('\n') // what it has read shows in the failure below
	var before atKill
	require.NoError(t, json.Unmarshal(line, &before), "%s", line)
	require.NoError(t, victim.Process.Kill())
	require.Error(t, victim.Wait())

	save(t, filepath.Join(folder, "state.json"), encode(t, before))
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, file := range files {
		save(t, filepath.Join(folder, "state", file.Name()+compressed), load(t, filepath.Join(dir, file.Name())))
	}
}

// TestVictim prints one line once a wait is in a shift and a watch is in the middle of a walk.
func TestVictim(t *testing.T) {
	if *victimDir == "" {
		t.Skip("the recorder runs it")
	}
	api, running := newAPI(), job("running")
	stuckJob, inShift := hang()
	stuckPage, inWalk := hang()
	api.script("/job", running, running, running, running, running, stuckJob)
	api.script(lastPage, stuckPage)
	s := openState(t, *victimDir, api)
	s.startRoster(api)

	// No deadline may pass while the directory lies in the repository, and the lost shift's charge must leave some of the budget.
	s.startWait(stateWait, fmt.Sprintf(`poll: {every: 1s}, budget: {time: 36500d, requests: %d}`, stateBudget))
	s.startWatch(stateWatch, `once: true`)
	s.await(inShift)
	s.await(inWalk)
	s.ack(stateWatch, 1)
	require.NoError(t, json.NewEncoder(os.Stdout).Encode(atKill{time.Now().UTC(), len(api.seen("/job")), s.inbox(stateWatch)}))
	<-s.ctx.Done()
}
