package connect

import (
	"crypto/rand"
	"os"
	"path/filepath"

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
