package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/foreground"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "status ID",
		Short: "Show a run as it stands",
		Long: `Show a run as it stands: what it last saw, what it has spent and when it polls next.
For a run that has ended this shows the receipt, and exits 0 whatever the outcome.`,
		Example: `  pollkeeper status deploy-42
  pollkeeper status deploy-42 --state .pollkeeper --json`,
	}
	asJSON := command.Flags().Bool("json", false, "print the status as JSON")
	return a.withSession(command, func(ctx context.Context, s *connect.Session, id string) error { return a.status(ctx, s, id, *asJSON) })
}

func (a *app) status(ctx context.Context, s *connect.Session, id string, asJSON bool) error {
	running, err := s.IsRunning(ctx, id)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, connect.CallTimeout)
	defer cancel()
	status, err := s.Status(ctx, id)
	if err != nil && len(status.Members) > 0 {
		a.Progress.Notef("Some members did not answer in time, so their state and spend are missing (%v).", err)
		err = nil
	}
	if err != nil && running {
		return fmt.Errorf(`%s is running, but no worker answered for it; "list" shows its last state (%w)`, id, err)
	}
	if err != nil {
		return err
	}
	return a.printStatus(status, asJSON)
}

func (a *app) printStatus(status spec.Status, asJSON bool) error {
	if asJSON {
		return view.JSON(a.Stdout, status)
	}
	return a.Out.Status(status, time.Now())
}

func (a *app) receiptCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "receipt ID",
		Short: "Print the receipt of a run that has ended",
		Long:  "Print the receipt of a run that has ended, and exit with its outcome's code.\n\n" + exit.Help,
		Example: `  pollkeeper receipt deploy-42
  pollkeeper receipt deploy-42 --json | jq .output`,
	}
	output := addReceiptFlags(command)
	return a.withSession(command, func(ctx context.Context, s *connect.Session, id string) error {
		receipt, err := s.Receipt(ctx, id)
		if errors.Is(err, pollkeeper.ErrRunning) {
			return fmt.Errorf(`%w; "attach" waits for its receipt`, err)
		}
		if err != nil {
			return err
		}
		return a.Conclude(receipt, *output)
	})
}

type attachFlags struct {
	target  connect.Flags
	receipt foreground.ReceiptFlags
	worker  input.ConfigFlags
}

func (a *app) attachCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "attach ID",
		Short: "Follow a run to its receipt",
		Long: `Follow a run to its receipt. Ctrl-C only detaches. A watch's events are left where they are.

In a state directory that no process owns, this resumes polling, so give it the --config
that has the run's credential, check and store. A wait that used --bearer-env or a file URL
resumes with its own command.

` + exit.Help,
		Example: `  pollkeeper attach deploy-42
  pollkeeper attach deploy-42 --state .pollkeeper --config worker.yaml`,
	}
	var f attachFlags
	f.receipt.Register(command.Flags())
	f.worker.Register(command.Flags())
	f.target.Register(command.Flags())
	return withID(command, func(ctx context.Context, id string) error { return a.attach(ctx, id, f) })
}

func (a *app) attach(ctx context.Context, id string, f attachFlags) error {
	t, err := f.target.Choose(false)
	if err != nil {
		return err
	}
	config, err := f.worker.Load()
	if err = cmp.Or(err, f.receipt.Check()); err != nil {
		return err
	}
	run, hadOwner := foreground.Run{ID: id, Attached: true}, false
	return a.connector.UseTarget(ctx, t, func(ctx context.Context, s *connect.Session) error {
		hosts := s.OwnsEngine || t.External != nil && f.worker.File != ""
		if !hosts {
			hadOwner = true
			if _, err := s.IsRunning(ctx, id); err != nil {
				return err
			}
			return a.Follow(ctx, s, run, f.receipt)
		}
		// A worker would poll for every other run too, so none is started for a run that has ended.
		receipt, err := s.Receipt(ctx, id)
		switch {
		case err == nil:
			return a.Conclude(receipt, f.receipt)
		case !errors.Is(err, pollkeeper.ErrRunning):
			return err
		case hadOwner:
			return fmt.Errorf("the process that was polling for %s has exited; run its command again to resume", id)
		}
		if err := s.HostForegroundWorker(config); err != nil {
			return err
		}
		return a.Follow(ctx, s, run, f.receipt)
	})
}
