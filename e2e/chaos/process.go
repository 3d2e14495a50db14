package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// stepTimeout limits any one step. Only a hang should reach it.
const stepTimeout = 2 * time.Minute

// process is a child that can be ended and started again.
type process struct {
	name    string
	dir     string // for its log
	args    []string
	env     []string
	account *account

	command *exec.Cmd // nil while it is meant to be down
	exited  chan struct{}
}

// account is another user to run as.
type account struct{ uid, gid int }

func (p *process) start() error {
	log, err := os.OpenFile(filepath.Join(p.dir, p.name+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	command, exited := exec.Command(p.args[0], p.args[1:]...), make(chan struct{})
	command.Dir, command.Stdout, command.Stderr, command.SysProcAttr = p.dir, log, log, childAttributes(p.account)
	// The environment is almost empty, so that no proxy, profile or API key can lead a child away from loopback.
	command.Env = append([]string{"HOME=" + p.dir, "PATH=" + os.Getenv("PATH")}, p.env...)
	if err := command.Start(); err != nil {
		return fmt.Errorf("start %s: %w", p.name, err)
	}
	p.command, p.exited = command, exited
	go func() {
		_ = command.Wait() // ProcessState has the result
		close(exited)
	}()
	return nil
}

// died returns an error if the process ended without being told to.
func (p *process) died() error {
	select {
	case <-p.exited:
		if p.command != nil {
			return fmt.Errorf("%s ended by itself: %s", p.name, p.command.ProcessState)
		}
	default:
	}
	return nil
}

// end sends a signal and waits. Any signal but SIGKILL must lead to a clean exit.
func (p *process) end(ctx context.Context, signal syscall.Signal) error {
	if err := p.died(); err != nil || p.command == nil {
		return err
	}
	_ = p.command.Process.Signal(signal)
	if err := p.wait(ctx); signal != syscall.SIGKILL {
		return err
	}
	return nil
}

// wait returns once the process is gone, and kills it if need be.
func (p *process) wait(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	command := p.command
	defer context.AfterFunc(ctx, func() { _ = command.Process.Kill() })()
	<-p.exited
	if p.command = nil; !command.ProcessState.Success() {
		return errors.Join(fmt.Errorf("%s did not end cleanly: %s", p.name, command.ProcessState), ctx.Err())
	}
	return nil
}

// freePorts picks ports below the ephemeral range, so that no outgoing connection takes one while its server is down.
func freePorts(n int) (ports []int, err error) {
	for port := 10000 + rand.IntN(20000); len(ports) < n; port++ {
		if port >= 32768 {
			return nil, errors.New("no free port on loopback")
		}
		if listener, err := net.Listen("tcp", loopback(port)); err == nil {
			defer func() { _ = listener.Close() }()
			ports = append(ports, port)
		}
	}
	return ports, nil
}

const localhost = "127.0.0.1"

func loopback(port int) string { return net.JoinHostPort(localhost, strconv.Itoa(port)) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
