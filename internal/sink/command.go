package sink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	keptStderrBytes  = 16 << 10
	shownStderrBytes = 300
	// exitRejected is EX_DATAERR of sysexits.h.
	exitRejected = 65
)

// Command returns a sink that runs a program, without a shell, for each batch. argv must not be empty.
func Command(argv []string) Sink { return &command{argv: slices.Clone(argv), limit: TimeLimit} }

type command struct {
	argv  []string
	limit time.Duration
}

func (*command) IgnoresRepeats() bool { return false }

func (c *command) Deliver(ctx context.Context, _ string, events []spec.Event) error {
	return c.run(ctx, bytes.NewReader(append(EventsEnvelope(events, time.Now()), '\n')))
}

func (c *command) Poke(ctx context.Context, poke spec.Poke) error {
	return c.run(ctx, bytes.NewReader(append(PokeEnvelope(poke, time.Now()), '\n')))
}

// run judges success by the exit code alone, so the program need not read its input.
func (c *command) run(ctx context.Context, stdin io.Reader) error {
	ctx, cancel := context.WithTimeout(ctx, c.limit)
	defer cancel()
	var stderr tail
	cmd := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	cmd.WaitDelay = time.Second // A child process may keep a pipe open.
	killGroupOnCancel(cmd)

	switch err, name := cmd.Run(), filepath.Base(c.argv[0]); {
	case cmd.ProcessState != nil && cmd.ProcessState.Success():
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("command %s did not finish within %s%s", name, spec.Duration(c.limit), stderr.suffix())
	case ctx.Err() != nil:
		return fmt.Errorf("command %s was cancelled", name)
	case cmd.ProcessState.ExitCode() == exitRejected:
		return fmt.Errorf("command %s %w its input: %w%s", name, ErrRejected, err, stderr.suffix())
	default:
		return fmt.Errorf("command %s failed: %w%s", name, err, stderr.suffix())
	}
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
	said := strings.TrimSpace(Scrub(string(*t)))
	if over := len(said) - shownStderrBytes; over > 0 {
		said = "…" + strings.ToValidUTF8(said[over:], "")
	}
	if said == "" {
		return ""
	}
	return ": " + said
}
