//go:build !unix

package sink

// lockPath is beside the file, because a lock on the file would also keep its readers out.
func lockPath(path string) string { return path + ".lock" }

// syncFolder does nothing: a folder cannot be synced here.
func syncFolder(string) {}
