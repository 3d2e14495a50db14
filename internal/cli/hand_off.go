package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (a *app) handOffCommand() *cobra.Command {
	var (
		target targetFlags
		output receiptFlags
	)
	command := &cobra.Command{
		Use:   "hand-off ID",
		Short: "End a run as handed_off and print its receipt",
		Long: `End a wait or watch as handed_off, because a person or another system takes over, and print
its receipt. A watch's pending events stay in its checkpoint. This exits 0 once the run has ended.`,
		Example: `  pollkeeper hand-off deploy-42
  pollkeeper hand-off orders --receipt orders.json`,
		Args:              oneArgument("ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, args []string) error {
			if err := output.check(); err != nil {
				return err
			}
			return a.handOff(ctx, args[0], target, output)
		}),
	}
	output.register(command.Flags())
	target.register(command.Flags())
	return command
}

func (a *app) handOff(ctx context.Context, id string, target targetFlags, output receiptFlags) error {
	wasRunning := false // an owner exits as soon as its run is handed off, which brings a second visit
	return a.visit(ctx, target, func(ctx context.Context, s *session) error {
		if !wasRunning {
			if err := a.requireRunning(ctx, s, id); err != nil {
				return err
			}
			wasRunning = true
		}
		if _, err := steering((*pollkeeper.Client).HandOff).send(ctx, s, id); err != nil && !errors.Is(err, pollkeeper.ErrEnded) {
			return err
		}
		receipt, err := a.awaitEnd(ctx, s, id)
		if err != nil {
			return err
		}
		if err := a.giveReceipt(receipt, output); err != nil || receipt.Outcome == spec.HandedOff {
			return err
		}
		return &exitError{exitTrouble, fmt.Errorf("%s ended as %s before it could be handed off", id, receipt.Outcome)}
	})
}
