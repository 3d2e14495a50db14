package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) cancelCommand() *cobra.Command {
	var (
		target targetFlags
		output receiptFlags
	)
	command := &cobra.Command{
		Use:   "cancel ID",
		Short: "Stop a run and print its receipt",
		Long: `Stop polling and print the run's receipt. The job that was polled is not touched.
This exits 0 once the run has ended, also if it had ended already. With no worker to end it,
this exits 1, and the run ends once a worker takes it.`,
		Example: `  pollkeeper cancel deploy-42
  pollkeeper cancel deploy-42 --state .pollkeeper --json`,
		Args:              oneArgument("ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, args []string) error {
			if err := output.check(); err != nil {
				return err
			}
			return a.visit(ctx, target, func(ctx context.Context, s *session) error { return a.cancel(ctx, s, args[0], output) })
		}),
	}
	output.register(command.Flags())
	target.register(command.Flags())
	return command
}

func (a *app) cancel(ctx context.Context, s *session, id string, output receiptFlags) error {
	running, err := a.isRunning(ctx, s, id)
	if running {
		err = cancelRun(ctx, s, id)
	}
	if err != nil {
		return err
	}
	receipt, err := a.awaitEnd(ctx, s, id)
	if err != nil {
		return err
	}
	return a.giveReceipt(receipt, output)
}

func cancelRun(ctx context.Context, s *session, id string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.Cancel(ctx, id)
}
