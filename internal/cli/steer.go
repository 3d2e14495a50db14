package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

// steerTimeout is above the time for which a run holds its answer for a request in flight.
const steerTimeout = 2 * callTimeout

// steering is a change to a run, in the shape of the client's methods.
type steering func(*pollkeeper.Client, context.Context, string) (spec.Status, error)

type steerFlags struct {
	target targetFlags
	json   bool
}

func (f *steerFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.json, "json", false, "print the status as JSON")
	f.target.register(flags)
}

func (a *app) pauseCommand() *cobra.Command {
	return a.steerCommand("pause", (*pollkeeper.Client).Pause, "Stop polling until resume",
		`Stop a wait's or watch's polling. Its deadline runs on, and a watch still delivers and takes
pushes. A request that is being retried finishes its tries first.`)
}

func (a *app) resumeCommand() *cobra.Command {
	return a.steerCommand("resume", (*pollkeeper.Client).Resume, "Poll again after a pause",
		"Poll again after a pause, with the same spend and checkpoint.")
}

func (a *app) pollNowCommand() *cobra.Command {
	return a.steerCommand("poll-now", (*pollkeeper.Client).PollNow, "Poll once without waiting for the interval",
		"Poll once as soon as the server's pacing allows. A run that is paused polls once and stays paused.")
}

func (a *app) steerCommand(name string, change steering, short, long string) *cobra.Command {
	var f steerFlags
	command := &cobra.Command{
		Use:               name + " ID",
		Short:             short,
		Long:              long,
		Example:           fmt.Sprintf("  pollkeeper %s orders\n  pollkeeper %[1]s orders --state .pollkeeper --json", name),
		Args:              oneArgument("ID"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              action(func(ctx context.Context, args []string) error { return a.steer(ctx, args[0], change, f) }),
	}
	f.register(command.Flags())
	return command
}

// steer makes a change and prints the status that follows.
func (a *app) steer(ctx context.Context, id string, change steering, f steerFlags) error {
	return a.visit(ctx, f.target, func(ctx context.Context, s *session) error {
		if err := a.requireRunning(ctx, s, id); err != nil {
			return err
		}
		status, err := change.send(ctx, s, id)
		if err != nil {
			return err
		}
		if s.ownsEngine {
			a.progress.Notef(`No process is polling for %s. The change is saved; "attach" resumes the run.`, id)
		}
		if f.json {
			return view.JSON(a.Stdout, status)
		}
		return a.out.Status(status, time.Now())
	})
}

func (a *app) requireRunning(ctx context.Context, s *session, id string) error {
	running, err := a.isRunning(ctx, s, id)
	if err == nil && !running {
		return fmt.Errorf(`%s has ended, so it cannot be changed; "receipt" shows how`, id)
	}
	return err
}

func (change steering) send(ctx context.Context, s *session, id string) (spec.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, steerTimeout)
	defer cancel()
	var status spec.Status
	err := s.unblocked(func() (err error) {
		status, err = change(s.Client, ctx, id)
		return err
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf(`no worker answered for %s, so the change may not have been made; check with "status" (%w)`, id, err)
	}
	return status, err
}
