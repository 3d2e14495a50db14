package cli

import (
	"context"
	"os"
	"time"
)

const (
	// echoWindow merges one signal that arrives twice: timeout(1) sends it to the process and then to its group.
	echoWindow = 100 * time.Millisecond
	// stopPatience is how long a command that is told to stop may go without a step forward. It is
	// under the 10 s after which Docker kills.
	stopPatience = 9 * time.Second
	// lastWords bounds the last write to standard error, which may be what is stuck.
	lastWords = 200 * time.Millisecond
)

// untilStopped cancels work's context at the first signal. It stops waiting for work at the second,
// or once stopPatience passes with no call of [app.advance].
func (a *app) untilStopped(ctx context.Context, signals <-chan os.Signal, work func(context.Context) int) int {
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
	for first, stuck := time.Now(), time.NewTimer(stopPatience); ; {
		select {
		case code := <-done:
			return code
		case <-a.advanced:
			stuck.Reset(stopPatience)
		case <-signals:
			if time.Since(first) > echoWindow {
				return a.quit("interrupted again")
			}
		case <-stuck.C:
			return a.quit("interrupted, and stopping made no progress for " + stopPatience.String())
		}
	}
}

// advance reports a step forward, so that a command that is stopping gets the time to finish.
func (a *app) advance() {
	select {
	case a.advanced <- struct{}{}:
	default:
	}
}

// keepAdvancing counts all the time until stop as progress.
func (a *app) keepAdvancing() (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(time.Second):
				a.advance()
			case <-stopped:
				return
			}
		}
	}()
	return func() { close(stopped) }
}

func (a *app) quit(why string) int {
	written := make(chan struct{})
	go func() {
		a.progress.Notef("pollkeeper: %s; quitting", why)
		close(written)
	}()
	select {
	case <-written:
	case <-time.After(lastWords):
	}
	return exitInterrupted
}
