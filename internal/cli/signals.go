package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// echoWindow merges one signal that arrives twice: timeout(1) sends it to the process and then to its group.
const echoWindow = 100 * time.Millisecond

// untilSecondSignal cancels work's context at the first signal, and stops waiting for it at the second.
func untilSecondSignal(ctx context.Context, work func(context.Context) int) int {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	done := make(chan int, 1)
	go func() { done <- work(ctx) }()
	var first time.Time
	for {
		select {
		case code := <-done:
			return code
		case <-signals:
			if first.IsZero() {
				first = time.Now()
				cancel()
			} else if time.Since(first) > echoWindow {
				return exitInterrupted
			}
		}
	}
}
