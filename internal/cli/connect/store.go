package connect

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pollkeeper/pollkeeper/activities"
	_ "github.com/pollkeeper/pollkeeper/internal/store/database/drivers" // Every program can host a worker.
)

const storeFile = "store.db"

// engineStore returns the store of a private engine whose config names none. Its file is created when it is first used.
func (s *Session) engineStore() activities.Store {
	dir := s.Target.StateDir
	if dir == "" {
		dir = filepath.Join(os.TempDir(), "pollkeeper-"+rand.Text())
		s.cleanups = append(s.cleanups, func() {
			if err := os.RemoveAll(dir); err != nil {
				s.progress.Notef("warning: removing the temporary store: %v", err)
			}
		})
	}
	return activities.Store{SQLite: filepath.Join(dir, storeFile)}
}

// suggestConfig adds a hint to an error about the store, which comes from the workflow as text only.
func suggestConfig(err error, stateDir string) error {
	if err == nil || !strings.Contains(err.Error(), "the store ") {
		return err
	}
	return fmt.Errorf("%w (this command used %s; if the watch ran with another store, name that with --config)", err, filepath.Join(stateDir, storeFile))
}
