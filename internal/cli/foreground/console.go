// Package foreground follows a run while the user waits. It shows progress, hands on a watch's events, reacts to signals and
// gives the receipt.
package foreground

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
)

// Console is the standard output and standard error of one command.
type Console struct {
	Out, Err view.Screen
	Progress *view.Progress
	advanced chan struct{}
}

// NewConsole returns a Console that draws live progress if stderr is a terminal.
func NewConsole(stdout, stderr io.Writer) *Console {
	screen := view.Detect(stderr)
	return &Console{Out: view.Detect(stdout), Err: screen, Progress: view.NewProgress(screen), advanced: make(chan struct{}, 1)}
}

const (
	// repeatWindow is the time within which two signals count as one. timeout(1) signals the process and then its group.
	repeatWindow = 100 * time.Millisecond
	// stopTimeout is how long a command that was told to stop may go without progress. Docker kills it after 10 s.
	stopTimeout = 9 * time.Second
	// lastWriteTimeout bounds the last write to standard error, because that may be what is stuck.
	lastWriteTimeout = 200 * time.Millisecond
)

// UntilStopped runs work and returns its exit code. The first signal cancels work's context. It gives up on work at the second
// signal, or once stopTimeout passes with no call of advance.
func (c *Console) UntilStopped(ctx context.Context, signals <-chan os.Signal, work func(context.Context) int) int {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan int, 1)
	go func() { done <- work(ctx) }()
	select {
	case code := <-done:
		return code
	case <-signals:
		cancel()
	}
	for first, stuck := time.Now(), time.NewTimer(stopTimeout); ; {
		select {
		case code := <-done:
			return code
		case <-c.advanced:
			stuck.Reset(stopTimeout)
		case <-signals:
			if time.Since(first) > repeatWindow {
				return c.quit("interrupted again")
			}
		case <-stuck.C:
			return c.quit("interrupted, and stopping made no progress for " + stopTimeout.String())
		}
	}
}

// advance reports progress, so that a command that is stopping gets the time to finish.
func (c *Console) advance() {
	select {
	case c.advanced <- struct{}{}:
	default:
	}
}

// keepAdvancing reports progress every second until stop is called.
func (c *Console) keepAdvancing() (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(time.Second):
				c.advance()
			case <-stopped:
				return
			}
		}
	}()
	return func() { close(stopped) }
}

func (c *Console) quit(why string) int {
	written := make(chan struct{})
	go func() {
		c.Progress.Notef("pollkeeper: %s; quitting", why)
		close(written)
	}()
	select {
	case <-written:
	case <-time.After(lastWriteTimeout):
	}
	return exit.Interrupted
}
