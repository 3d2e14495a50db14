//go:build !unix

package process

import "os/exec"

// killGroupOnCancel leaves the default, which kills the program alone: there are no process groups.
func killGroupOnCancel(*exec.Cmd) {}
