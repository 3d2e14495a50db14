package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"

	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/ops"
	"github.com/pollkeeper/pollkeeper/spec"
)

// addressFlag is a port, with or without a host.
type addressFlag string

func (f *addressFlag) Type() string   { return "address" }
func (f *addressFlag) String() string { return string(*f) }

func (f *addressFlag) Set(value string) error {
	_, port, _ := net.SplitHostPort(value) // an error leaves no port
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return errors.New("write HOST:PORT or :PORT, such as localhost:9464")
	}
	*f = addressFlag(value)
	return nil
}

// monitor is a worker's metrics and health. Without --listen it has no server, and does nothing.
type monitor struct{ server *ops.Server }

func listen(address addressFlag, logger *slog.Logger) (monitor, error) {
	if address == "" {
		return monitor{}, nil
	}
	server, err := ops.Listen(string(address), logger)
	if err != nil {
		return monitor{}, fmt.Errorf("--listen: %w", err)
	}
	logger.Info("Serving /metrics, /healthz and /readyz", "address", server.Address())
	return monitor{server}, nil
}

func (m monitor) metrics() client.MetricsHandler {
	if m.server == nil {
		return client.MetricsNopHandler
	}
	return m.server.Metrics()
}

// started reports s's worker as ready until ctx ends.
func (m monitor) started(ctx context.Context, s *session) {
	if m.server == nil {
		return
	}
	m.server.Started(ops.Worker{
		Stopping: ctx.Done(),
		Ping: func(ctx context.Context) error {
			_, err := s.temporal.CheckHealth(ctx, &client.CheckHealthRequest{})
			return err
		},
		List: func(ctx context.Context) ([]spec.Summary, error) { return s.List(ctx, pollkeeper.ListOptions{}) },
	})
}

func (m monitor) close() {
	if m.server != nil {
		m.server.Close()
	}
}
