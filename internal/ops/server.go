// Package ops serves a worker's metrics and health over HTTP, and exports its traces.
package ops

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.temporal.io/sdk/client"

	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	pingTimeout   = 2 * time.Second
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
)

// Worker is what the server needs to know of a worker that has started.
type Worker struct {
	// Stopping is closed once the worker has been told to stop.
	Stopping <-chan struct{}
	// Ping fails if Temporal does not answer. Its error is shown as it is.
	Ping func(context.Context) error
	// List returns the runs that have not ended, and the watches that have died.
	List func(context.Context) ([]spec.Summary, error)
}

// Server serves /metrics, /healthz and /readyz.
type Server struct {
	http     http.Server
	logger   *slog.Logger
	registry *prometheus.Registry
	metrics  client.MetricsHandler
	worker   atomic.Pointer[Worker]
}

// Listen serves on an address until Close. The server is not ready before Started.
func Listen(address string, logger *slog.Logger) (*Server, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics, err := newMetricsHandler(registry, logger)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &Server{logger: logger, registry: registry, metrics: metrics}
	errorLog := slog.NewLogLogger(logger.Handler(), slog.LevelWarn)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{ErrorLog: errorLog, ErrorHandling: promhttp.ContinueOnError}))
	mux.Handle("GET /healthz", check(func(context.Context) error { return nil }))
	mux.Handle("GET /readyz", check(s.ready))
	s.http = http.Server{
		Addr: listener.Addr().String(), Handler: mux, ErrorLog: errorLog, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
	}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("metrics and health are no longer served", "error", err)
		}
	}()
	return s, nil
}

// Address returns the host and port that were bound.
func (s *Server) Address() string { return s.http.Addr }

// Metrics returns the handler for the worker's Temporal client.
func (s *Server) Metrics() client.MetricsHandler { return s.metrics }

// Started makes the server report on a worker. Call it once.
func (s *Server) Started(worker Worker) {
	s.registry.MustRegister(&unhealthyWatches{list: worker.List, logger: s.logger})
	s.worker.Store(&worker)
}

// Close drops the listener and its connections.
func (s *Server) Close() { _ = s.http.Close() }

func (s *Server) ready(ctx context.Context) error {
	worker := s.worker.Load()
	if worker == nil {
		return errors.New("the worker is starting")
	}
	select {
	case <-worker.Stopping:
		return errors.New("the worker is stopping")
	default:
	}
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return worker.Ping(ctx)
}

func check(passes func(context.Context) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := passes(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	}
}
