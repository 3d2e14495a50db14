package credential

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// maxLoggedBytes is how much of a failed command's standard error is logged.
const maxLoggedBytes = 2000

// Command returns the secret that a program prints. It runs without a shell, for
// 30 seconds at most and one run at a time, and its output is kept for 5 minutes.
// argv must not be empty.
func Command(argv []string) Secret {
	return &command{argv: slices.Clone(argv), timeout: 30 * time.Second, keep: 5 * time.Minute}
}

type command struct {
	argv          []string
	timeout, keep time.Duration

	mu      sync.Mutex
	value   string // This is the output of the last run that worked.
	expires time.Time
	running singleflight.Group
}

func (c *command) Read(ctx context.Context, rejected string) (string, error) {
	c.mu.Lock()
	if value := c.value; value != rejected && time.Now().Before(c.expires) {
		c.mu.Unlock()
		return value, nil
	}
	previous := c.value
	result := c.running.DoChan("", func() (any, error) { return c.refresh(previous) })
	c.mu.Unlock()
	return await(ctx, result, "command "+c.argv[0]+" has not finished")
}

func (c *command) refresh(previous string) (string, error) {
	value, err := c.execute(previous)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.value, c.expires = value, time.Now().Add(c.keep)
	}
	return value, err
}

// execute counts a failure as an outage only if the command has worked before;
// otherwise it is more likely set up wrongly.
func (c *command) execute(previous string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
	defer cancel()
	var output, stderr cappedOutput
	cmd := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
	cmd.Stdout, cmd.Stderr = &output, &stderr
	cmd.WaitDelay = time.Second // A child process may keep the pipe open.
	name := "command " + c.argv[0]
	var failure *Error
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		value, err := clean("the output of "+name, string(output))
		if !errors.As(err, &failure) {
			return value, nil
		}
	case ctx.Err() != nil:
		failure = &Error{Message: fmt.Sprintf("%s did not finish within %s", name, c.timeout), Outage: true}
	default:
		failure = &Error{Message: fmt.Sprintf("%s failed: %v", name, err), Outage: previous != ""}
	}
	// The error is stored in history, so it must not quote what may hold a secret.
	if said := loggable(string(stderr), previous, string(output)); said != "" {
		slog.Warn("a secret's command failed", "error", failure.Message, "stderr", said)
		failure.Message += "; its standard error is in the worker's log"
	}
	return "", failure
}

// loggable returns the end of a command's standard error, without the secrets that the command is known to have printed.
func loggable(stderr string, secrets ...string) string {
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= minRedactedBytes {
			stderr = strings.ReplaceAll(stderr, secret, redacted)
		}
	}
	stderr = strings.TrimSpace(stderr)
	return strings.ToValidUTF8(stderr[max(len(stderr)-maxLoggedBytes, 0):], "")
}

// cappedOutput keeps just enough to tell that a secret is too long.
type cappedOutput []byte

func (o *cappedOutput) Write(p []byte) (int, error) {
	*o = append(*o, p[:min(len(p), maxSecretBytes+1-len(*o))]...)
	return len(p), nil
}
