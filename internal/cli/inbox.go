package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/spec"
)

type inboxFlags struct{ ack, wait bool }

func (a *app) inboxCommand() *cobra.Command {
	var (
		target targetFlags
		f      inboxFlags
	)
	command := &cobra.Command{
		Use:   "inbox ID",
		Short: "Print a watch's pending events",
		Long: `Print a watch's pending events, oldest first, one JSON object a line. They stay pending until
they are acknowledged. Those of a watch that has ended come from its checkpoint, and can
be acknowledged only once it runs again.`,
		Example: `  pollkeeper inbox orders
  pollkeeper inbox orders --wait --ack`,
		Args:              oneArgument("ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, args []string) error {
			reader := inboxReader{app: a, id: args[0], inboxFlags: f}
			return a.visit(ctx, target, reader.read)
		}),
	}
	command.Flags().BoolVar(&f.ack, "ack", false, "acknowledge the events once they are printed")
	command.Flags().BoolVar(&f.wait, "wait", false, "wait until there is an event, or the watch ends")
	target.register(command.Flags())
	return command
}

type inboxReader struct {
	*app
	inboxFlags
	id string
	// printed is the last event printed, so that a second visit does not print again.
	printed string
}

func (r *inboxReader) read(ctx context.Context, s *session) error {
	if r.printed == "" {
		if err := r.print(ctx, s); err != nil || r.printed == "" {
			return err
		}
	}
	// What is printed is acknowledged, even after an interrupt.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	if r.ack {
		return acknowledge(ctx, s, r.id, r.printed)
	}
	if _, err := s.Receipt(ctx, r.id); err == nil {
		r.progress.Notef("%s has ended. These events are from its checkpoint, and cannot be acknowledged until it runs again.", r.id)
	}
	return nil
}

func (r *inboxReader) print(ctx context.Context, s *session) error {
	running, err := r.isRunning(ctx, s, r.id)
	if err != nil {
		return err
	}
	events, err := pendingEvents(ctx, s, r.id)
	if err == nil && len(events) == 0 && r.wait && running {
		events, err = r.await(ctx, s)
	}
	if err != nil {
		return err
	}
	if len(events) == 0 {
		r.progress.Notef("No events are pending.")
		return nil
	}
	if err := r.printEvents(ctx, events); err != nil {
		return err
	}
	r.printed = events[len(events)-1].ID
	return nil
}

func (r *inboxReader) await(ctx context.Context, s *session) ([]spec.Event, error) {
	if s.ownsEngine {
		return nil, fmt.Errorf("--wait: no process is polling for %s, so no event would come; run its command again to resume", r.id)
	}
	for status, err := range r.statuses(ctx, s, followed{id: r.id}) {
		if err != nil {
			return nil, err
		}
		if status.Receipt != nil {
			r.progress.Notef("%s has ended as %s.", r.id, status.Receipt.Outcome)
			break
		}
		if status.Feed != nil && status.Feed.Pending > 0 {
			if events, err := pendingEvents(ctx, s, r.id); err != nil || len(events) > 0 {
				return events, err
			}
		}
	}
	return pendingEvents(ctx, s, r.id)
}

func pendingEvents(ctx context.Context, s *session, id string) ([]spec.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.Inbox(ctx, id)
}
