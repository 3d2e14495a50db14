//go:build unix

package foreground

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func shellCommand(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

func replaceProcess(command *exec.Cmd) error {
	return syscall.Exec(command.Path, command.Args, os.Environ())
}

// onHangUp calls closed if w is a pipe and its reader leaves. A quiet feed makes no write that would find this out.
func onHangUp(ctx context.Context, w io.Writer, closed func()) {
	const checkEveryMillis = 200
	file, ok := w.(*os.File)
	if !ok || !isPipe(file) {
		return
	}
	pipe := []unix.PollFd{{Fd: int32(file.Fd())}} // With no events asked for, poll(2) reports only errors.
	for ctx.Err() == nil {
		if ready, _ := unix.Poll(pipe, checkEveryMillis); ready > 0 {
			closed()
			return
		}
	}
}
