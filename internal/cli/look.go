package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
)

func (a *app) statusCommand() *cobra.Command {
	var (
		target targetFlags
		asJSON bool
	)
	command := &cobra.Command{
		Use:   "status ID",
		Short: "Show a run as it stands",
		Long: `Show a run as it stands: what it last saw, what it has spent and when it polls next.
For a run that has ended this shows the receipt, and exits 0 whatever the outcome.`,
		Example: `  pollkeeper status deploy-42
  pollkeeper status deploy-42 --state .pollkeeper --json`,
		Args:              oneArgument("ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, args []string) error {
			return a.visit(ctx, target, func(ctx context.Context, s *session) error { return a.status(ctx, s, args[0], asJSON) })
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the status as JSON")
	target.register(command.Flags())
	return command
}

func (a *app) status(ctx context.Context, s *session, id string, asJSON bool) error {
	running, err := a.isRunning(ctx, s, id)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	status, err := s.Status(ctx, id)
	if err != nil && len(status.Members) > 0 {
		a.progress.Notef("Some members did not answer in time, so their state and spend are missing (%v).", err)
		err = nil
	}
	if err != nil && running {
		return fmt.Errorf(`%s is running, but no worker answered for it; "list" shows its last state (%w)`, id, err)
	}
	if err != nil {
		return err
	}
	if asJSON {
		return view.JSON(a.Stdout, status)
	}
	return a.out.Status(status, time.Now())
}

// isRunning also says so if the run has no worker to answer for it.
func (a *app) isRunning(ctx context.Context, s *session, id string) (bool, error) {
	_, err := s.Receipt(ctx, id)
	if !errors.Is(err, pollkeeper.ErrRunning) {
		return false, err
	}
	a.noteMissingWorker(ctx, s)
	return true, nil
}

func (a *app) receiptCommand() *cobra.Command {
	var (
		target targetFlags
		output receiptFlags
	)
	command := &cobra.Command{
		Use:   "receipt ID",
		Short: "Print the receipt of a run that has ended",
		Long:  "Print the receipt of a run that has ended, and exit with its outcome's code.\n\n" + exitCodeHelp,
		Example: `  pollkeeper receipt deploy-42
  pollkeeper receipt deploy-42 --json | jq .output`,
		Args:              oneArgument("ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, args []string) error {
			if err := output.check(); err != nil {
				return err
			}
			return a.visit(ctx, target, func(ctx context.Context, s *session) error {
				receipt, err := s.Receipt(ctx, args[0])
				if errors.Is(err, pollkeeper.ErrRunning) {
					return fmt.Errorf(`%w; "attach" waits for its receipt`, err)
				}
				if err != nil {
					return err
				}
				return a.conclude(receipt, output)
			})
		}),
	}
	output.register(command.Flags())
	target.register(command.Flags())
	return command
}
