//go:build unix

package sink

import "os"

// lockPath is the file itself, so that every name for it shares one lock.
func lockPath(path string) string { return path }

// syncFolder makes a new file's name durable. Not every file system can.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
