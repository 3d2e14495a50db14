// Package process runs the programs that a worker's config names.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/format/weburl"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	keptStderrBytes  = 16 << 10
	shownStderrBytes = 300
	// exitRejected is EX_DATAERR of sysexits.h.
	exitRejected = 65
)

var (
	// ErrRejected marks the error of a program that exited 65, and so blames its input.
	ErrRejected = errors.New("rejected")
	// ErrCannotRun marks the error of a program that does not exist, or may not be run.
	ErrCannotRun = errors.New("cannot be run")
)

// Run runs a program without a shell, and kills it with its children once limit has passed or ctx ends. The program need not
// read its input. It succeeds if it exits 0 and, unless stdout is nil, all of its output was copied there.
// An error has the end of its standard error.
func Run(ctx context.Context, argv []string, limit time.Duration, stdin io.Reader, stdout io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stderr tail
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	cmd.WaitDelay = time.Second // A child process may keep a pipe open.
	killGroupOnCancel(cmd)

	switch err, name := run(ctx, cmd, stdout), filepath.Base(argv[0]); {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("command %s did not finish within %s%s", name, spec.Duration(limit), stderr.suffix())
	case ctx.Err() != nil:
		return fmt.Errorf("command %s was cancelled", name)
	case cmd.ProcessState.ExitCode() == exitRejected:
		return fmt.Errorf("command %s %w its input: %w%s", name, ErrRejected, err, stderr.suffix())
	case IsMissing(err), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("command %s %w: %w", name, ErrCannotRun, err)
	default:
		return fmt.Errorf("command %s failed: %w%s", name, err, stderr.suffix())
	}
}

// run reads the output to its end, as a shell's $(...) does, because a child may still be writing when the program
// exits. Package exec would stop reading after WaitDelay, and a part of a list would then pass for all of it.
func run(ctx context.Context, cmd *exec.Cmd, stdout io.Writer) error {
	if stdout == nil {
		return exitError(cmd, cmd.Run())
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() { _ = output.Close() }) // A child that left the process group outlives the kill.
	defer stop()
	_, unread := io.Copy(stdout, output)
	if unread == nil {
		unread = ctx.Err() // The output also ends when its writer is killed.
	}
	if unread != nil {
		_ = cmd.Cancel() // Wait would not kill the children of a program that has exited.
	}
	return cmp.Or(exitError(cmd, cmd.Wait()), unread)
}

// exitError drops the error of a program that exited 0, which can only be about its standard input or error.
func exitError(cmd *exec.Cmd, err error) error {
	if cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return nil
	}
	return err
}

// IsMissing reports whether an error from starting a program says that there is none of that name.
func IsMissing(err error) bool {
	return errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = slices.Delete(*t, 0, max(0, len(*t)-keptStderrBytes))
	return len(p), nil
}

// suffix returns the last output for an error message. It removes URLs' secrets before it shortens the
// text, since half a URL would not be recognised.
func (t *tail) suffix() string {
	said := strings.TrimSpace(weburl.Scrub(string(*t)))
	if over := len(said) - shownStderrBytes; over > 0 {
		said = "…" + strings.ToValidUTF8(said[over:], "")
	}
	if said == "" {
		return ""
	}
	return ": " + said
}
