package credential

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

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
	workedBefore := c.value != ""
	result := c.running.DoChan("", func() (any, error) { return c.refresh(workedBefore) })
	c.mu.Unlock()
	return await(ctx, result, "command "+c.argv[0]+" has not finished")
}

func (c *command) refresh(workedBefore bool) (string, error) {
	value, err := c.execute(workedBefore)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.value, c.expires = value, time.Now().Add(c.keep)
	}
	return value, err
}

// execute counts a failure as an outage only if the command has worked before;
// otherwise it is more likely set up wrongly.
func (c *command) execute(workedBefore bool) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
	defer cancel()
	var output cappedOutput
	cmd := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
	cmd.Stdout = &output
	cmd.WaitDelay = time.Second // A child process may keep the pipe open.
	name := "command " + c.argv[0]
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return clean("the output of "+name, string(output))
	case ctx.Err() != nil:
		return "", &Error{Message: fmt.Sprintf("%s did not finish within %s", name, c.timeout), Outage: true}
	default:
		return "", &Error{Message: fmt.Sprintf("%s failed: %v", name, err), Outage: workedBefore}
	}
}

// cappedOutput keeps just enough to tell that a secret is too long.
type cappedOutput []byte

func (o *cappedOutput) Write(p []byte) (int, error) {
	*o = append(*o, p[:min(len(p), maxSecretBytes+1-len(*o))]...)
	return len(p), nil
}
