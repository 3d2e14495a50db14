//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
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

// killWithChildren sends SIGKILL to the process and its children. Those of Postgres leave its process group, so they are found
// by their parent, which is frozen first so that it starts no more.
func (p *process) killWithChildren(ctx context.Context) error {
	if err := p.command.Process.Signal(syscall.SIGSTOP); err != nil {
		return errors.Join(err, p.died())
	}
	err := exec.Command("pkill", "-KILL", "-P", strconv.Itoa(p.command.Process.Pid)).Run()
	if err != nil {
		err = fmt.Errorf("pkill the children of %s: %w", p.name, err)
	}
	return errors.Join(err, p.end(ctx, syscall.SIGKILL))
}
