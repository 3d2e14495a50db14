//go:build unix

package main

import (
	"context"
	"errors"
	"syscall"
	"time"
)

// freeze stops the process, calls frozen, and lets the process go on after a time, or as soon as ctx ends.
func (p *process) freeze(ctx context.Context, down time.Duration, frozen func()) error {
	if err := p.command.Process.Signal(syscall.SIGSTOP); err != nil {
		return errors.Join(err, p.died())
	}
	frozen()
	return errors.Join(sleep(ctx, down), p.command.Process.Signal(syscall.SIGCONT))
}
