package foreground

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/decide/inbox"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	firstExecDelay = 500 * time.Millisecond
	maxExecDelay   = 30 * time.Second
	// leastExecTries is how many tries an event gets even if its watch has stopped polling, as with --once.
	leastExecTries = 4
)

// commandFailure says that --exec was given up for an event, and how its last try failed.
type commandFailure struct {
	event string
	cause error
}

func (e commandFailure) Error() string {
	return fmt.Sprintf("--exec gave up on event %s: %v", e.event, e.cause)
}

// executor runs a shell command for each event.
type executor struct {
	*Console
	command     string
	firstDelay  time.Duration
	interrupted <-chan struct{}
	// ended reports whether a watch will poll no more.
	ended func(ctx context.Context, id string) bool
	// skipped reports whether an event is known to be pending no longer.
	skipped func(ctx context.Context, event spec.Event) bool
}

func (c *Console) executor(s *connect.Session, command string, interrupted <-chan struct{}) executor {
	// A watch with no poll due and nothing holding it back only waits for its inbox to be read before it ends.
	ended := func(ctx context.Context, id string) bool {
		ctx, cancel := context.WithTimeout(ctx, connect.CallTimeout)
		defer cancel()
		status, err := s.Status(ctx, id)
		return err == nil && (status.Receipt != nil || status.NextPollAt.IsZero() && status.Held == "")
	}
	skipped := func(ctx context.Context, event spec.Event) bool {
		ctx, cancel := context.WithTimeout(ctx, connect.CallTimeout)
		defer cancel()
		pending, err := s.Inbox(ctx, event.Watch)
		// An inbox that starts earlier may be cut short before the event.
		return err == nil && (len(pending) == 0 || numberOf(pending[0]) > numberOf(event))
	}
	return executor{Console: c, command: command, firstDelay: firstExecDelay, interrupted: interrupted, ended: ended, skipped: skipped}
}

func numberOf(event spec.Event) int64 {
	_, number, _ := inbox.ParseID(event.ID)
	return number
}

func (e executor) handle(ctx context.Context, events []spec.Event) error {
	for _, event := range events {
		if err := e.retry(ctx, event); err != nil {
			return commandFailure{event.ID, err}
		}
		e.advance()
	}
	return nil
}

func (e executor) retry(ctx context.Context, event spec.Event) error {
	for try, delay := 1, e.firstDelay; ; try, delay = try+1, min(2*delay, maxExecDelay) {
		err := e.run(event)
		if err == nil || e.isInterrupted() || try >= leastExecTries && e.ended(ctx, event.Watch) {
			return err
		}
		e.Progress.Notef("--exec: try %d failed on event %s: %v; next try in %s", try, event.ID, err, delay)
		select {
		case <-time.After(delay):
		case <-e.interrupted:
			return err
		}
		if e.skipped(ctx, event) {
			e.Progress.Notef("--exec: event %s was skipped", event.ID)
			return nil
		}
	}
}

func (e executor) isInterrupted() bool {
	select {
	case <-e.interrupted:
		return true
	default:
		return false
	}
}

// run never kills the command, because only the command knows whether it is safe to stop halfway.
func (e executor) run(event spec.Event) error {
	var line bytes.Buffer
	if err := view.Event(&line, event); err != nil {
		return err
	}
	defer e.Progress.Suspend()()
	defer e.keepAdvancing()()
	command := shellCommand(e.command)
	command.Stdin, command.Stdout, command.Stderr = &line, e.Out.Out, e.Err.Out
	return command.Run()
}
