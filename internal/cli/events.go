package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/spec"
)

const sinceHelp = "`WHEN`: a duration before now, such as 24h or 7d, or a time such as 2026-01-31T09:00:00Z"

func (a *app) eventsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "events ID",
		Short: "Print the events that a watch's store keeps",
		Long: `Print the events of a watch with a store, oldest first, one JSON object a line: those that are
pending, and those that were delivered within its "retain". This changes nothing, and works
for a watch that has ended too.`,
		Example: `  pollkeeper events orders --since 24h
  pollkeeper events orders --state .pollkeeper | jq 'select(.change == "deleted")'`,
	}
	var since input.Since
	command.Flags().Var(&since, "since", "only the events from "+sinceHelp)
	printer := eventPrinter{app: a}
	return a.withSession(command, func(ctx context.Context, s *connect.Session, id string) error {
		s.NoteMissingWorker(ctx)
		kept := func(ctx context.Context) iter.Seq2[spec.Event, error] { return s.Events(ctx, id, since.Time) }
		for event, err := range whileAnswered(ctx, id, kept) {
			if err == nil {
				err = printer.print(ctx, event)
			}
			if err != nil {
				return err
			}
		}
		if printer.last == "" {
			a.Progress.Notef("No events are kept%s.", fromWords(since.Time))
		}
		return nil
	})
}

func fromWords(since time.Time) string {
	if since.IsZero() {
		return ""
	}
	return " from " + since.Format(time.RFC3339) + " on"
}

func (a *app) replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay ID --since WHEN",
		Short: "Have a watch hand its kept events on again",
		Long: `Have a running watch with a store hand its kept events on again, in order and with the same IDs,
to its target or inbox. This is refused for a target that drops repeats; "events" prints them.`,
		Example: `  pollkeeper replay orders --since 24h
  pollkeeper replay orders --since 2026-01-31T09:00:00Z`,
	}
	var since input.Since
	command.Flags().Var(&since, "since", "the events from "+sinceHelp)
	_ = command.MarkFlagRequired("since") // The flag exists, so this cannot fail.
	return a.withSession(command, func(ctx context.Context, s *connect.Session, id string) error {
		s.NoteMissingWorker(ctx)
		var events int
		_, err := s.Steer(ctx, id, func(c *pollkeeper.Client, ctx context.Context, id string) (_ spec.Status, err error) {
			events, err = c.Replay(ctx, id, since.Time)
			return spec.Status{}, err
		})
		if errors.Is(err, pollkeeper.ErrEnded) {
			return fmt.Errorf(`%s has ended, so it hands nothing on; start it again, or print its events with "events"`, id)
		} else if err != nil {
			return err
		}
		if s.OwnsEngine && events > 0 {
			a.Progress.Notef("No process is polling for %s. The events are pending until its command runs again.", id)
		}
		return a.Out.Replayed(events)
	})
}

func (a *app) forgetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "forget ID",
		Short: "Remove a watch that has ended from the store",
		Long: `Remove a watch's place, keys and events from the store, pending events included. The watch must
have ended. A later start of its ID begins from nothing. This waits for a worker, which then
frees the space in the background.`,
		Example: `  pollkeeper cancel orders && pollkeeper forget orders`,
	}
	return a.withSession(command, func(ctx context.Context, s *connect.Session, id string) error {
		s.NoteMissingWorker(ctx)
		if err := s.Forget(ctx, id); err != nil && ctx.Err() != nil {
			return fmt.Errorf("%s may still be forgotten, once a worker takes the request: %w", id, err)
		} else if err != nil {
			return err
		}
		a.Progress.Notef("Forgot %s.", id)
		return nil
	})
}
