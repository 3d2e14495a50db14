package credential

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"time"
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
	value   string // from the last run that worked
	expires time.Time
	running *run
}

// run is one execution, shared by all who ask while it lasts.
type run struct {
	done  chan struct{}
	value string
	err   error
}

func (c *command) Read(ctx context.Context, rejected string) (string, error) {
	c.mu.Lock()
	if value := c.value; value != rejected && time.Now().Before(c.expires) {
		c.mu.Unlock()
		return value, nil
	}
	if c.running == nil {
		c.running = &run{done: make(chan struct{})}
		// The run outlives an impatient caller, so that the next one finds its result.
		go c.complete(c.running, c.value != "")
	}
	current := c.running
	c.mu.Unlock()

	select {
	case <-current.done:
		return current.value, current.err
	case <-ctx.Done():
		return "", &Error{Message: "command " + c.argv[0] + " has not finished", Outage: true}
	}
}

func (c *command) complete(r *run, workedBefore bool) {
	r.value, r.err = c.execute(workedBefore)
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.err == nil {
		c.value, c.expires = r.value, time.Now().Add(c.keep)
	}
	c.running = nil
	close(r.done)
}

// execute counts a failure as an outage only if the command has worked before;
// otherwise it is more likely set up wrongly.
func (c *command) execute(workedBefore bool) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
	defer cancel()
	var output cappedOutput
	cmd := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
	cmd.Stdout = &output
	cmd.WaitDelay = time.Second // a helper that it started may hold the pipe open
	source := "command " + c.argv[0]
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return clean("the output of "+source, string(output))
	case ctx.Err() != nil:
		return "", &Error{Message: fmt.Sprintf("%s did not finish within %s", source, c.timeout), Outage: true}
	default:
		return "", &Error{Message: fmt.Sprintf("%s failed: %v", source, err), Outage: workedBefore}
	}
}

// cappedOutput keeps just enough to tell that a secret is too long.
type cappedOutput []byte

func (o *cappedOutput) Write(p []byte) (int, error) {
	*o = append(*o, p[:min(len(p), maxSecretBytes+1-len(*o))]...)
	return len(p), nil
}
