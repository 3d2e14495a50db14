//go:build !unix

package sink

import "os/exec"

// killGroupOnCancel leaves the default, which kills the program alone: there are no process groups.
func killGroupOnCancel(*exec.Cmd) {}

// lockPath is beside the file, because a lock on the file would also keep its readers out.
func lockPath(path string) string { return path + ".lock" }

// syncFolder does nothing: a folder cannot be synced here.
func syncFolder(string) {}
