package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
)

func (a *app) ackCommand() *cobra.Command {
	var target targetFlags
	command := &cobra.Command{
		Use:   "ack ID EVENT",
		Short: "Acknowledge a watch's events up to one",
		Long: `Take a watch's events out of its inbox, up to and including the one whose "id" is EVENT.
Doing so twice is harmless.`,
		Example: `  pollkeeper inbox orders > batch.ndjson && ./load batch.ndjson &&
    pollkeeper ack orders "$(tail -n 1 batch.ndjson | jq -r .id)"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 || args[0] == "" || args[1] == "" {
				return errors.New(`ack needs the watch's ID and an event's "id"`)
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, args []string) error {
			return a.visit(ctx, target, func(ctx context.Context, s *session) error {
				if _, err := a.isRunning(ctx, s, args[0]); err != nil {
					return err
				}
				return acknowledge(ctx, s, args[0], args[1])
			})
		}),
	}
	target.register(command.Flags())
	return command
}

func acknowledge(ctx context.Context, s *session, id, event string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := s.Ack(ctx, id, event)
	if errors.Is(err, pollkeeper.ErrEnded) {
		return fmt.Errorf("%s has ended, so its events cannot be acknowledged until it runs again; they stay in its checkpoint", id)
	}
	return err
}
