package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (a *app) cancelCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cancel ID",
		Short: "Stop a run and print its receipt",
		Long: `Stop polling and print the run's receipt. The job is not touched, unless the wait has abandon.
This exits 0 once the run has ended, also if it had ended already. With no worker to end it,
this exits 1, and the run ends once a worker takes it.`,
		Example: `  pollkeeper cancel deploy-42
  pollkeeper cancel deploy-42 --state .pollkeeper --json`,
	}
	output := addReceiptFlags(command)
	return a.withSession(command, func(ctx context.Context, s *connect.Session, id string) error {
		running, err := s.IsRunning(ctx, id)
		if running {
			limited, cancel := context.WithTimeout(ctx, connect.CallTimeout)
			defer cancel()
			err = s.Cancel(limited, id)
		}
		if err != nil {
			return err
		}
		receipt, err := a.AwaitEnd(ctx, s, id)
		if err != nil {
			return err
		}
		return a.GiveReceipt(receipt, *output)
	})
}

func (a *app) handOffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "hand-off ID",
		Short: "End a run as handed_off and print its receipt",
		Long: `End a wait or watch as handed_off, because a person or another system takes over, and print
its receipt. A watch's pending events are kept for its next run.
This exits 0 once the run has ended, but 1 if it had ended already.`,
		Example: `  pollkeeper hand-off deploy-42
  pollkeeper hand-off orders --receipt orders.json`,
	}
	output := addReceiptFlags(command)
	// A state directory's owner exits as soon as its run is handed off, and the body then runs again.
	wasRunning := false
	return a.withSession(command, func(ctx context.Context, s *connect.Session, id string) error {
		if !wasRunning {
			if err := s.RequireRunning(ctx, id); err != nil {
				return err
			}
			wasRunning = true
		}
		if _, err := s.Steer(ctx, id, (*pollkeeper.Client).HandOff); err != nil && !errors.Is(err, pollkeeper.ErrEnded) {
			return err
		}
		receipt, err := a.AwaitEnd(ctx, s, id)
		if err != nil {
			return err
		}
		if err := a.GiveReceipt(receipt, *output); err != nil || receipt.Outcome == spec.HandedOff {
			return err
		}
		return exit.With(exit.Trouble, fmt.Errorf("%s ended as %s before it could be handed off", id, receipt.Outcome))
	})
}
