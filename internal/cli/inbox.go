package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/foreground"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (a *app) inboxCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "inbox ID",
		Short: "Print a watch's pending events",
		Long: `Print a watch's pending events, oldest first, one JSON object a line. They stay pending until
they are acknowledged. Those of a watch that has ended are kept for its next run, and can
be acknowledged only then.`,
		Example: `  pollkeeper inbox orders
  pollkeeper inbox orders --wait --ack`,
	}
	r := inboxReader{eventPrinter: eventPrinter{app: a}}
	command.Flags().BoolVar(&r.ack, "ack", false, "acknowledge the events once they are printed")
	command.Flags().BoolVar(&r.wait, "wait", false, "wait until there is an event, or the watch ends")
	return a.withSession(command, r.read)
}

type inboxReader struct {
	eventPrinter
	ack, wait bool
	// done is set once the whole inbox is printed. It keeps read from printing more if it is called with a new session.
	done bool
}

func (r *inboxReader) read(ctx context.Context, s *connect.Session, id string) error {
	if !r.done {
		if err := r.printOrAwait(ctx, s, id); err != nil {
			return err
		}
		r.done = true
	}
	if r.last == "" {
		r.Progress.Notef("No events are pending.")
		return nil
	}
	// An inbox that was printed to its end is acknowledged, even after an interrupt.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connect.CallTimeout)
	defer cancel()
	if r.ack {
		return acknowledge(ctx, s, id, r.last)
	}
	if _, err := s.Receipt(ctx, id); err == nil {
		r.Progress.Notef("%s has ended. These events are kept for its next run, and cannot be acknowledged until it runs again.", id)
	}
	return nil
}

func (r *inboxReader) printOrAwait(ctx context.Context, s *connect.Session, id string) error {
	running, err := s.IsRunning(ctx, id)
	if err != nil {
		return err
	}
	if err := r.printPending(ctx, s, id); err != nil || r.last != "" || !r.wait || !running {
		return err
	}
	if s.OwnsEngine {
		return fmt.Errorf("--wait: no process is polling for %s, so no event would come; run its command again to resume", id)
	}
	for status, err := range r.Statuses(ctx, s, foreground.Run{ID: id}) {
		if err != nil {
			return err
		}
		if status.Receipt != nil {
			r.Progress.Notef("%s has ended as %s.", id, status.Receipt.Outcome)
			break
		}
		if status.Feed != nil && status.Feed.Pending > 0 {
			if err := r.printPending(ctx, s, id); err != nil || r.last != "" {
				return err
			}
		}
	}
	return r.printPending(ctx, s, id)
}

func (r *inboxReader) printPending(ctx context.Context, s *connect.Session, id string) error {
	pending := func(ctx context.Context) iter.Seq2[[]spec.Event, error] { return s.Pending(ctx, id) }
	for events, err := range whileAnswered(ctx, id, pending) {
		if err == nil {
			err = r.print(ctx, events...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) ackCommand() *cobra.Command {
	return a.withEvent(&cobra.Command{
		Use:   "ack ID EVENT",
		Short: "Acknowledge a watch's events up to one",
		Long: `Take a watch's events out of its inbox, up to and including the one whose "id" is EVENT.
Doing so twice is harmless.`,
		Example: `  pollkeeper inbox orders > batch.ndjson && ./load batch.ndjson &&
    pollkeeper ack orders "$(tail -n 1 batch.ndjson | jq -r .id)"`,
	}, acknowledge)
}

func (a *app) skipCommand() *cobra.Command {
	return a.withEvent(&cobra.Command{
		Use:   "skip ID EVENT",
		Short: "Drop one of a watch's pending events",
		Long: `Drop the pending event whose "id" is EVENT, so that it is never delivered and the rest go on.
"status" names an event that is being refused, and "inbox" prints all that are pending.
Doing so twice is harmless.`,
		Example: `  pollkeeper skip orders "$(pollkeeper status orders --json | jq -r .refused.event)"`,
	}, a.skip)
}

// withEvent completes a command whose arguments are a watch's ID and an event's.
func (a *app) withEvent(command *cobra.Command, act func(ctx context.Context, s *connect.Session, id, event string) error) *cobra.Command {
	var target connect.Flags
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 2 || args[0] == "" || args[1] == "" {
			return fmt.Errorf(`%s needs the watch's ID and an event's "id"`, command.Name())
		}
		return nil
	}
	command.ValidArgsFunction = cobra.NoFileCompletions
	command.RunE = exit.Action(func(ctx context.Context, args []string) error {
		return a.connector.Use(ctx, target, func(ctx context.Context, s *connect.Session) error {
			if _, err := s.IsRunning(ctx, args[0]); err != nil {
				return err
			}
			return act(ctx, s, args[0], args[1])
		})
	})
	target.RegisterWithConfig(command.Flags())
	return command
}

func (a *app) skip(ctx context.Context, s *connect.Session, id, event string) error {
	ctx, cancel := context.WithTimeout(ctx, connect.CallTimeout)
	defer cancel()
	switch dropped, err := s.Skip(ctx, id, event); {
	case errors.Is(err, pollkeeper.ErrEnded):
		return fmt.Errorf("%s has ended, so its events cannot be skipped until it runs again; they stay pending", id)
	case err != nil:
		return err
	case dropped:
		a.Progress.Notef("Skipped event %s.", event)
	default:
		a.Progress.Notef("Event %s is not pending, so nothing was skipped.", event)
	}
	return nil
}

func acknowledge(ctx context.Context, s *connect.Session, id, event string) error {
	ctx, cancel := context.WithTimeout(ctx, connect.CallTimeout)
	defer cancel()
	err := s.Ack(ctx, id, event)
	if errors.Is(err, pollkeeper.ErrEnded) {
		return fmt.Errorf("%s has ended, so its events cannot be acknowledged until it runs again; they stay pending", id)
	}
	return err
}
