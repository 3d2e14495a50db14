package foreground

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/source/process"
)

// RunInstead runs a program in place of this one, and returns an error with its exit code unless that is 0. Where it can,
// it replaces this process and does not return, so that the program gets every signal, as a container's first process must.
func (c *Console) RunInstead(argv []string, stdin io.Reader) error {
	command := exec.Command(argv[0], argv[1:]...)
	command.Stdin, command.Stdout, command.Stderr = stdin, c.Out.Out, c.Err.Out
	run := (*exec.Cmd).Run
	if command.Err == nil && stdin == os.Stdin && c.Out.Out == os.Stdout && c.Err.Out == os.Stderr {
		run = replaceProcess
	}
	err := run(command)
	switch ended, ran := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return nil
	case ran && ended.Exited():
		return exit.With(ended.ExitCode(), nil)
	case ran:
		return exit.With(exit.Trouble, fmt.Errorf("%s: %w", argv[0], err))
	case process.IsMissing(err):
		return exit.With(exit.NoSuchCommand, fmt.Errorf("the wait is satisfied, but there is no command %s", argv[0]))
	}
	return exit.With(exit.CannotRun, fmt.Errorf("the wait is satisfied, but %s cannot be run: %w", argv[0], err))
}
