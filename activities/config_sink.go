package activities

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/sink"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Sink is a place on the worker that takes events, or a wait's result. Set exactly one field.
type Sink struct {
	// File gets each event as one line, and never gets one twice. Watches and workers may share
	// it. It is created with its folders when missing, so it can be rotated.
	// A result replaces the file, all at once.
	File string `json:"file,omitempty"`
	// Command is a program and its arguments, run without a shell for 5 minutes at
	// most. Its standard input is a webhook's JSON on one line, or a result's bytes.
	// Exit code 0 means that it was delivered, and 65 that it rejects the events.
	Command []string `json:"command,omitempty"`
	// Func is called for each batch: in order for one watch, concurrently for
	// several. It must return when its context ends, after 5 minutes at most. After an
	// error or a panic, whose text is shown and stored, the events are offered again.
	// An error that wraps [ErrRejected] blames the events.
	Func func(context.Context, Delivery) error `json:"-"`
}

// ErrRejected is what a [Sink]'s Func returns or wraps when it took none of a batch because of an event in it. The watch
// then offers smaller batches to find that event, and deliver.rejected applies to it.
var ErrRejected = sink.ErrRejected

// Delivery is what a [Sink]'s Func is given.
type Delivery struct {
	// Watch is the watch's ID.
	Watch string
	// Events are in order. One that is delivered again has the same ID.
	Events []spec.Event
	// Poke is set in their place when the sink is a watch's wake target.
	Poke *spec.Poke
	// Wait is the wait's ID when the sink is its result_sink. Only Result is set with it.
	Wait string
	// Result is the whole body, which can be read until Func returns.
	Result io.Reader
}

func (c Config) sinks() (map[string]sink.Sink, error) {
	sinks := make(map[string]sink.Sink, len(c.Sinks))
	for _, name := range slices.Sorted(maps.Keys(c.Sinks)) {
		if name == "" {
			return nil, document.Errorf("sinks", "a sink needs a name")
		}
		var err error
		if sinks[name], err = c.Sinks[name].build("sinks." + name); err != nil {
			return nil, err
		}
	}
	return sinks, nil
}

func (s Sink) build(path string) (sink.Sink, error) {
	var kinds []sink.Sink
	if s.File != "" {
		kinds = append(kinds, sink.File(s.File))
	}
	if len(s.Command) > 0 {
		if s.Command[0] == "" {
			return nil, document.Errorf(path+".command", "must start with a program, such as [./import, --quiet]")
		}
		kinds = append(kinds, sink.Command(s.Command))
	}
	if s.Func != nil {
		kinds = append(kinds, funcSink(s.Func))
	}
	if len(kinds) != 1 {
		return nil, document.Errorf(path, "set exactly one of file and command (or, in Go, Func)")
	}
	return kinds[0], nil
}

// funcSink is a host's function as a sink. A call is never abandoned, so the next cannot overtake it.
type funcSink func(context.Context, Delivery) error

func (f funcSink) Deliver(ctx context.Context, watch string, events []spec.Event) error {
	return f.call(ctx, Delivery{Watch: watch, Events: events})
}

func (f funcSink) Poke(ctx context.Context, poke spec.Poke) error {
	return f.call(ctx, Delivery{Watch: poke.Watch, Poke: &poke})
}

func (funcSink) IgnoresRepeats() bool { return false }

func (f funcSink) OpenResult(wait string) (*sink.Result, error) {
	return sink.Spooled(func(ctx context.Context, whole *os.File) error {
		return f.call(ctx, Delivery{Wait: wait, Result: whole})
	})
}

func (f funcSink) call(ctx context.Context, delivery Delivery) (err error) {
	ctx, cancel := context.WithTimeout(ctx, sink.TimeLimit)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its function panicked: %v", cause)
		}
	}()
	return f(ctx, delivery)
}
