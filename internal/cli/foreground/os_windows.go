package foreground

import (
	"context"
	"io"
	"os/exec"
	"syscall"
)

func shellCommand(line string) *exec.Cmd {
	command := exec.Command("cmd.exe")
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + line + `"`}
	return command
}

// onHangUp does nothing on Windows, where the next write finds a closed pipe.
func onHangUp(context.Context, io.Writer, func()) {}
