package cli

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	firstExecDelay = 500 * time.Millisecond
	maxExecDelay   = 30 * time.Second
	// leastExecTries is what an event gets even if its watch has stopped polling, as with --once.
	leastExecTries = 4
)

// commandFailure is the last failure of --exec, on an event that was then given up.
type commandFailure struct {
	event string
	cause error
}

func (e commandFailure) Error() string {
	return fmt.Sprintf("--exec gave up on event %s: %v", e.event, e.cause)
}

// executor runs a shell command for each event.
type executor struct {
	*app
	command     string
	firstDelay  time.Duration
	interrupted <-chan struct{}
	// ended reports whether a watch will poll no more.
	ended func(ctx context.Context, id string) bool
}

func (a *app) executor(s *session, command string, interrupted <-chan struct{}) executor {
	return executor{app: a, command: command, firstDelay: firstExecDelay, interrupted: interrupted, ended: s.hasStoppedPolling}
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
		e.progress.Notef("--exec: try %d failed on event %s: %v; next try in %s", try, event.ID, err, delay)
		select {
		case <-time.After(delay):
		case <-e.interrupted:
			return err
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

// run lets the command finish: only it knows whether it can stop halfway.
func (e executor) run(event spec.Event) error {
	var input bytes.Buffer
	if err := view.Events(&input, []spec.Event{event}); err != nil {
		return err
	}
	defer e.progress.Suspend()()
	defer e.keepAdvancing()()
	command := shellCommand(e.command)
	command.Stdin, command.Stdout, command.Stderr = &input, e.Stdout, e.Stderr
	return command.Run()
}

// hasStoppedPolling is also true of a watch that only waits for its inbox to be read before it ends.
func (s *session) hasStoppedPolling(ctx context.Context, id string) bool {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	status, err := s.Status(ctx, id)
	return err == nil && (status.Receipt != nil || status.NextPollAt.IsZero() && status.Held == "")
}
