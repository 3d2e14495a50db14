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
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	// pushBatchBytes is what the client sends in one update, so a batch is taken whole or not at all.
	pushBatchBytes = 64 << 10
	// idleRelease is how long a silent pipe keeps a state directory from the process that would poll in it.
	idleRelease = time.Second
)

func (a *app) pushCommand() *cobra.Command {
	var (
		target targetFlags
		asJSON bool
	)
	p := pusher{app: a, timeout: spec.Duration(time.Minute)}
	command := &cobra.Command{
		Use:   "push ID",
		Short: "Add items to a watch from standard input",
		Long: `Add items to a watch, one JSON value a line, as a webhook's handler would. They go through the same
key, version, select and dedup as polled ones, so each must have the shape of an item that the API lists.

Lines are sent as they arrive, also while the watch is paused. A bad line stops the command after
the lines before it. Pushing the same input again is harmless.`,
		Example: `  echo '{"id": 1042, "state": "paid"}' | pollkeeper push orders
  jq -c '.data[]' export.json | pollkeeper push orders --json`,
		Args:              oneArgument("ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, args []string) error {
			p.id, p.lines = args[0], readItems(ctx, a.Stdin)
			err := p.run(ctx, target)
			if err != nil && p.taken == 0 {
				return err
			}
			return cmp.Or(err, p.summarise(asJSON))
		}),
	}
	command.Flags().Var((*durationFlag)(&p.timeout), "timeout", "give up once the inbox has been full for `DURATION`")
	command.Flags().BoolVar(&asJSON, "json", false, "print the counts as JSON")
	target.register(command.Flags())
	return command
}

// pusher keeps its place between visits.
type pusher struct {
	*app
	id      string
	timeout spec.Duration
	lines   <-chan itemLine
	// waiting has the lines that are read and not yet taken.
	waiting []itemLine
	ended   bool
	taken   int
	total   spec.Pushed
}

func (p *pusher) run(ctx context.Context, target targetFlags) error {
	for {
		if err := p.visit(ctx, target, p.stream); err != nil {
			return err
		}
		if more, err := p.fill(ctx, nil); !more {
			return err
		}
	}
}

// stream pushes until the input ends or, if it holds a state directory, falls silent.
func (p *pusher) stream(ctx context.Context, s *session) error {
	if err := p.requireRunning(ctx, s, p.id); err != nil {
		return err
	}
	if _, err := s.Push(ctx, p.id); err != nil { // refuses a wait before any input has come
		return err
	}
	for {
		var idle <-chan time.Time
		if s.ownsEngine {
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
	for !p.ended && (len(p.waiting) == 0 || len(p.waiting) < readAhead && len(p.lines) > 0) {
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
	return p.waiting[0].fault == nil, p.waiting[0].fault
}

func batchLength(lines []itemLine) int {
	size := 0
	for i, line := range lines {
		if size += len(line.item); line.fault != nil || i > 0 && size > pushBatchBytes {
			return i
		}
	}
	return len(lines)
}

// push sends the first count lines that are waiting. It halves a batch that is refused, to find the line at fault.
func (p *pusher) push(ctx context.Context, s *session, count int) error {
	items := make([]json.RawMessage, count)
	for i := range items {
		items[i] = p.waiting[i].item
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
	return fmt.Errorf("stopped at line %d: %w", p.waiting[0].number, err)
}

func (p *pusher) explainTimeout(ctx context.Context, s *session) error {
	ctx, cancel := context.WithTimeout(ctx, min(callTimeout, p.timeout.Std()))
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
	return p.out.Pushed(p.taken, p.total)
}
