package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// pushBatchBytes is what the client sends in one update, so a batch is taken whole or not at all.
	pushBatchBytes = 64 << 10
	// idleRelease is how long the input may be silent before a state directory is released for a process that would poll in it.
	idleRelease = time.Second
)

func (a *app) pushCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "push ID",
		Short: "Add items to a watch from standard input",
		Long: `Add items to a watch, one JSON value a line, as a webhook's handler would. They go through the same
key, version, select and dedup as polled ones, so each must have the shape of an item that the API lists.

Lines are sent as they arrive, also while the watch is paused. A bad line stops the command after
the lines before it. Pushing the same input again is harmless.`,
		Example: `  echo '{"id": 1042, "state": "paid"}' | pollkeeper push orders
  jq -c '.data[]' export.json | pollkeeper push orders --json`,
	}
	p := pusher{app: a, timeout: spec.Duration(time.Minute)}
	command.Flags().Var((*input.Duration)(&p.timeout), "timeout", "give up once the inbox has been full for `DURATION`")
	asJSON := command.Flags().Bool("json", false, "print the counts as JSON")
	p.target.RegisterWithConfig(command.Flags())
	return withID(command, func(ctx context.Context, id string) error {
		p.id, p.lines = id, input.ReadLines(ctx, a.Stdin)
		err := p.run(ctx)
		if err != nil && p.taken == 0 {
			return err
		}
		return cmp.Or(err, p.summarise(*asJSON))
	})
}

// pusher remembers how far it has come, because it may connect several times.
type pusher struct {
	*app
	target  connect.Flags
	id      string
	timeout spec.Duration
	lines   <-chan input.Line
	// waiting has the lines that are read and not yet taken.
	waiting []input.Line
	ended   bool
	taken   int
	total   spec.Pushed
}

func (p *pusher) run(ctx context.Context) error {
	for {
		if err := p.connector.Use(ctx, p.target, p.stream); err != nil {
			return err
		}
		if more, err := p.fill(ctx, nil); !more {
			return err
		}
	}
}

// stream pushes until the input ends. If this process has opened a state directory, it also returns when the input falls
// silent.
func (p *pusher) stream(ctx context.Context, s *connect.Session) error {
	if err := s.RequireRunning(ctx, p.id); err != nil {
		return err
	}
	if _, err := s.Push(ctx, p.id); err != nil { // An empty push refuses a wait before any input has come.
		return err
	}
	for {
		var idle <-chan time.Time
		if s.OwnsEngine {
			idle = time.After(idleRelease)
		}
		if more, err := p.fill(ctx, idle); !more {
			return err
		}
		if err := p.push(ctx, s, batchLength(p.waiting)); err != nil {
			return err
		}
	}
}

// fill waits for a line, adds those that are already there, and reports whether there is an item to push.
func (p *pusher) fill(ctx context.Context, idle <-chan time.Time) (bool, error) {
	for !p.ended && (len(p.waiting) == 0 || len(p.waiting) < input.ReadAhead && len(p.lines) > 0) {
		select {
		case line, open := <-p.lines:
			if p.ended = !open; open {
				p.waiting = append(p.waiting, line)
			}
		case <-idle:
			return false, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	if len(p.waiting) == 0 {
		return false, ctx.Err()
	}
	return p.waiting[0].Err == nil, p.waiting[0].Err
}

func batchLength(lines []input.Line) int {
	size := 0
	for i, line := range lines {
		if size += len(line.Item); line.Err != nil || i > 0 && size > pushBatchBytes {
			return i
		}
	}
	return len(lines)
}

// push sends the first count lines that are waiting. It halves a batch that is refused, to find the line at fault.
func (p *pusher) push(ctx context.Context, s *connect.Session, count int) error {
	items := make([]json.RawMessage, count)
	for i := range items {
		items[i] = p.waiting[i].Item
	}
	limited, cancel := context.WithTimeout(ctx, p.timeout.Std())
	defer cancel()
	pushed, err := s.Push(limited, p.id, items...)
	switch {
	case err == nil:
		p.waiting, p.taken = p.waiting[count:], p.taken+count
		p.total = spec.Pushed{Events: p.total.Events + pushed.Events, Duplicates: p.total.Duplicates + pushed.Duplicates}
		return nil
	case errors.Is(err, pollkeeper.ErrInvalid) && count > 1:
		return p.push(ctx, s, count/2)
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		err = p.explainTimeout(ctx, s)
	}
	return fmt.Errorf("stopped at line %d: %w", p.waiting[0].Number, err)
}

func (p *pusher) explainTimeout(ctx context.Context, s *connect.Session) error {
	ctx, cancel := context.WithTimeout(ctx, min(connect.CallTimeout, p.timeout.Std()))
	defer cancel()
	if status, err := s.Status(ctx, p.id); err == nil && status.Feed != nil && status.Feed.Pending > 0 {
		return fmt.Errorf("the inbox of %s stayed full for %s, with %d pending; let its consumer catch up or raise --timeout, and push again",
			p.id, p.timeout, status.Feed.Pending)
	}
	return fmt.Errorf("no worker answered for %s within %s; push again once one runs", p.id, p.timeout)
}

func (p *pusher) summarise(asJSON bool) error {
	if asJSON {
		return view.JSON(p.Stdout, struct {
			Items int `json:"items"`
			spec.Pushed
		}{p.taken, p.total})
	}
	return p.Out.Pushed(p.taken, p.total)
}
