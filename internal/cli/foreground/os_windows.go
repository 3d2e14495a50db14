package foreground

import (
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

func shellCommand(line string) *exec.Cmd {
	command := exec.Command("cmd.exe")
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + line + `"`}
	return command
}

// replaceProcess stays for the command's exit code, as Windows cannot replace a process. Ctrl-C reaches both, and is left to the command.
func replaceProcess(command *exec.Cmd) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	return command.Run()
}

// onHangUp does nothing on Windows, where the next write finds a closed pipe.
func onHangUp(context.Context, io.Writer, func()) {}
