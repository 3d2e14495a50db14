// Package rig starts and stops the processes that a benchmark measures.
package rig

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime/pprof"
	"strconv"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/pollkeeper/pollkeeper/internal/format/times"
)

const startTimeout = time.Minute

// Main runs a benchmark with the program's arguments until it ends or a signal stops it.
func Main(name string, run func(ctx context.Context, args []string) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, name+":", err)
		os.Exit(1)
	}
}

// Dial connects to Temporal with gzip off, as the pollkeeper command does on loopback.
func Dial(address string) (client.Client, error) {
	errorsOnly := slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})
	return client.Dial(client.Options{
		HostPort:          address,
		Logger:            log.NewStructuredLogger(slog.New(errorsOnly)),
		ConnectionOptions: client.ConnectionOptions{GrpcCompression: &client.GrpcCompressionNone{}},
	})
}

// StartEngine runs "pollkeeper dev" on free ports. It does not wait for the address to answer.
func StartEngine(binary string, args ...string) (engine *exec.Cmd, address string, err error) {
	ports, err := freePorts(2)
	if err != nil {
		return nil, "", err
	}
	engine = exec.Command(binary, append([]string{"dev", "--port", ports[0], "--ui-port", ports[1]}, args...)...)
	return engine, net.JoinHostPort("127.0.0.1", ports[0]), engine.Start()
}

// Self returns a command that runs this program again, in another role.
func Self(args ...string) *exec.Cmd {
	self, err := os.Executable()
	cmd := exec.Command(self, args...)
	cmd.Stderr, cmd.Err = os.Stderr, errors.Join(err, cmd.Err)
	return cmd
}

// Stop asks a process to end, and waits for it.
func Stop(cmd *exec.Cmd) error {
	if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}

// Await calls ready until it reports true or fails, for a minute at most.
func Await(ctx context.Context, what string, ready func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if up, err := ready(); up || err != nil {
			return err
		}
		if err := times.Sleep(ctx, 20*time.Millisecond); err != nil {
			return fmt.Errorf("%s did not start: %w", what, err)
		}
	}
}

// Profile writes this process's CPU profile to a file until stop is called.
func Profile(path string) (stop func() error, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}

// FreeAddress returns an address on loopback that nothing listens at.
func FreeAddress() (string, error) {
	ports, err := freePorts(1)
	if err != nil {
		return "", err
	}
	return net.JoinHostPort("127.0.0.1", ports[0]), nil
}

func freePorts(count int) (ports []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}
