package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
)

type attachFlags struct {
	target  targetFlags
	receipt receiptFlags
	worker  configFlags
}

func (a *app) attachCommand() *cobra.Command {
	var f attachFlags
	command := &cobra.Command{
		Use:   "attach ID",
		Short: "Follow a run to its receipt",
		Long: `Follow a run to its receipt. Ctrl-C only detaches. A watch's events are left where they are.

In a state directory that no process owns, this resumes polling, so give it the --config
that the run's credential is in. A wait that used --bearer-env resumes with its own command.

` + exitCodeHelp,
		Example: `  pollkeeper attach deploy-42
  pollkeeper attach deploy-42 --state .pollkeeper --config worker.yaml`,
		Args:              oneArgument("ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              action(func(ctx context.Context, args []string) error { return a.attach(ctx, args[0], f) }),
	}
	f.receipt.register(command.Flags())
	f.worker.register(command.Flags())
	f.target.register(command.Flags())
	return command
}

func (a *app) attach(ctx context.Context, id string, f attachFlags) error {
	t, err := f.target.choose(false)
	if err != nil {
		return err
	}
	config, err := f.worker.load()
	if err = cmp.Or(err, f.receipt.check()); err != nil {
		return err
	}
	wasGuest := false
	return a.visitTarget(ctx, t, func(ctx context.Context, s *session) error {
		hosts := s.ownsEngine || t.external != nil && f.worker.file != ""
		if !hosts {
			wasGuest = true
			if _, err := a.isRunning(ctx, s, id); err != nil {
				return err
			}
			return a.followAsGuest(ctx, s, followed{id: id}, f.receipt)
		}
		// Only a run that goes on is worth a worker, which also polls for every other run.
		receipt, err := s.Receipt(ctx, id)
		switch {
		case err == nil:
			return a.conclude(receipt, f.receipt)
		case !errors.Is(err, pollkeeper.ErrRunning):
			return err
		case wasGuest:
			return fmt.Errorf("the process that was polling for %s has exited; run its command again to resume", id)
		}
		if err := s.hostForegroundWorker(config); err != nil {
			return err
		}
		return a.followAsGuest(ctx, s, followed{id: id}, f.receipt)
	})
}
