package sink

import (
	"bytes"
	"context"
	"io"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper/internal/source/process"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Command returns a sink that runs a program, without a shell, for each batch. argv must not be empty.
func Command(argv []string) Sink { return &command{argv: slices.Clone(argv), limit: TimeLimit} }

type command struct {
	argv  []string
	limit time.Duration
}

func (*command) IgnoresRepeats() bool { return false }

func (c *command) Deliver(ctx context.Context, _ string, events []spec.Event) error {
	return c.run(ctx, bytes.NewReader(append(EventsEnvelope(events, time.Now()), '\n')))
}

func (c *command) Poke(ctx context.Context, poke spec.Poke) error {
	return c.run(ctx, bytes.NewReader(append(PokeEnvelope(poke, time.Now()), '\n')))
}

func (c *command) run(ctx context.Context, stdin io.Reader) error {
	return process.Run(ctx, c.argv, c.limit, stdin, nil)
}
