// Package engine runs the real Temporal server in this process, on SQLite and
// on loopback only.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/engine/statedir"
)

// Options configures an engine. The zero value is a private one in memory.
type Options struct {
	// Dir is the state directory. Empty keeps everything in memory.
	Dir string
	// Address is the frontend's host:port, on loopback. Empty picks a free port.
	Address string
	// UIAddress, when set, is the loopback host:port of Temporal's Web UI.
	UIAddress string
	// HTTPAddress, when set, is the host:port of Temporal's HTTP API, on the same host as Address. Port 0 picks
	// a free one. Nexus needs this API, because an operation's result returns through it.
	HTTPAddress string
	// SearchAttributes are Keyword attributes to register in the namespace.
	// Those that Dir already has are kept.
	SearchAttributes []string
	// Logger receives the server's errors. Nil discards them.
	Logger *slog.Logger
	// Warn is told when the disk that holds Dir takes no writes, in place of the
	// many errors that Logger would get. Nil leaves those to Logger.
	Warn func(message string)
}

// Engine is a running Temporal server.
type Engine struct {
	address         string
	cleanups        []func() error
	stop            func() error
	stopping        context.Context // It ends just before the server is stopped.
	logger          serverLogger
	workerCommands  bool
	keepObsoleteFor time.Duration
	disk            *diskMonitor // It is nil if there is no directory, or nobody to warn.
}

// Start returns once the namespace "default" takes workflows. ctx bounds the
// start only. The error wraps [statedir.ErrOwned] if Dir is in use.
func Start(ctx context.Context, o Options) (*Engine, error) {
	return launch(ctx, o, true, keepObsoleteFor)
}

// StartWithoutWorkerCommands is [Start] for a server that, like a stock one, lets a cancel reach its
// activity only with a heartbeat.
func StartWithoutWorkerCommands(ctx context.Context, o Options) (*Engine, error) {
	return launch(ctx, o, false, keepObsoleteFor)
}

func launch(ctx context.Context, o Options, workerCommands bool, keepObsoleteFor time.Duration) (*Engine, error) {
	e := &Engine{workerCommands: workerCommands, keepObsoleteFor: keepObsoleteFor}
	e.stop = sync.OnceValue(e.cleanUp)
	if err := e.start(ctx, o); err != nil {
		if cause := diskFault.FindString(err.Error()); cause != "" && o.Dir != "" {
			err = diskError(o.Dir, cause) // Temporal's own message hides the cause in pages of detail.
		}
		return nil, errors.Join(err, e.Stop())
	}
	return e, nil
}

// Address is the host:port that clients and workers dial.
func (e *Engine) Address() string { return e.address }

// Stop ends open calls, stops the server and releases the state directory.
// It may be called more than once.
func (e *Engine) Stop() error { return e.stop() }

func (e *Engine) cleanUp() (err error) {
	for _, cleanup := range slices.Backward(e.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (e *Engine) onStop(cleanup func() error) { e.cleanups = append(e.cleanups, cleanup) }

func (e *Engine) start(ctx context.Context, o Options) error {
	wanted, err := o.addresses()
	if err != nil {
		return err
	}
	if o.Dir == "" {
		return e.serve(ctx, o, memoryStore(), wanted)
	}
	dir, err := statedir.Acquire(ctx, o.Dir, schemaVersion)
	if err != nil {
		return err
	}
	e.onStop(dir.Release)
	if o.Warn != nil {
		e.disk = &diskMonitor{dir: o.Dir, warn: o.Warn}
		e.onStop(e.disk.start(dir.CheckRoom))
	}
	if err := e.serve(ctx, o, fileStore(dir.Database()), wanted); err != nil {
		return err
	}
	e.onStop(dir.Withdraw)
	return dir.Publish(e.address)
}

func (e *Engine) serve(ctx context.Context, o Options, db store, wanted addresses) error {
	if err := db.prepare(ctx, o.SearchAttributes); err != nil {
		return fmt.Errorf("engine database: %w", err)
	}
	if err := e.startServer(db, wanted, o.Logger); err != nil {
		return err
	}
	if err := awaitNamespace(ctx, e.address); err != nil {
		return fmt.Errorf("engine did not become ready: %w", err)
	}
	if err := e.startJanitor(); err != nil {
		return err
	}
	if !wanted.ui.IsValid() {
		return nil
	}
	stopUI, err := startUI(ctx, wanted.ui, e.address)
	if err != nil {
		return fmt.Errorf("web UI address %s: %w", wanted.ui, err)
	}
	e.onStop(stopUI)
	return nil
}
