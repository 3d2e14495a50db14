package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

type steerFlags struct {
	target connect.Flags
	json   bool
}

func (f *steerFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.json, "json", false, "print the status as JSON")
	f.target.RegisterWithConfig(flags)
}

func (a *app) pauseCommand() *cobra.Command {
	return a.steerCommand("pause", (*pollkeeper.Client).Pause, "Stop polling until resume",
		`Stop a wait's or watch's polling. Its deadline runs on, and a watch still delivers and takes
pushes. A request that is being retried finishes its tries first.`)
}

func (a *app) resumeCommand() *cobra.Command {
	return a.steerCommand("resume", (*pollkeeper.Client).Resume, "Poll again after a pause",
		"Poll again after a pause, with the same spend and from the same place.")
}

func (a *app) pollNowCommand() *cobra.Command {
	return a.steerCommand("poll-now", (*pollkeeper.Client).PollNow, "Poll once without waiting for the interval",
		"Poll once as soon as the server's pacing allows. A run that is paused polls once and stays paused.")
}

func (a *app) steerCommand(name string, change connect.Change, short, long string) *cobra.Command {
	var f steerFlags
	command := &cobra.Command{
		Use:     name + " ID",
		Short:   short,
		Long:    long,
		Example: fmt.Sprintf("  pollkeeper %s orders\n  pollkeeper %[1]s orders --state .pollkeeper --json", name),
	}
	f.register(command.Flags())
	return withID(command, func(ctx context.Context, id string) error { return a.steer(ctx, id, change, f) })
}

// steer makes a change and prints the status that follows.
func (a *app) steer(ctx context.Context, id string, change connect.Change, f steerFlags) error {
	return a.connector.Use(ctx, f.target, func(ctx context.Context, s *connect.Session) error {
		if err := s.RequireRunning(ctx, id); err != nil {
			return err
		}
		status, err := s.Steer(ctx, id, change)
		if err != nil {
			return err
		}
		if s.OwnsEngine {
			a.Progress.Notef(`No process is polling for %s. The change is saved; "attach" resumes the run.`, id)
		}
		return a.printStatus(status, f.json)
	})
}

func (a *app) updateCommand() *cobra.Command {
	var (
		fields input.PatchFlags
		f      steerFlags
	)
	command := &cobra.Command{
		Use:   "update ID [FILE]",
		Short: "Change the spec of a run that is going on",
		Long: `Change the spec of a wait or watch, which keeps its spend and its place. Flags change only the
fields they name. FILE ("-" is standard input) replaces the whole spec, and needs no ID if
the spec gives one.

Budgets count from the run's start. A change of url, body, check, args, submit, abandon, items,
key or version is refused.
--store moves a watch into the store, and sends nothing known again.`,
		Example: `  pollkeeper update orders --every 5m --label team=payments
  pollkeeper update deploy-42 --timeout 2h
  pollkeeper update orders --store --changes new,updated,deleted
  pollkeeper update orders.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 2 || slices.Contains(args, "") {
				return errors.New("update takes an ID and flags, an ID and a FILE, or a FILE")
			}
			return nil
		},
		RunE: exit.Action(func(ctx context.Context, args []string) error {
			id, change, err := a.readUpdate(ctx, args, fields)
			if err != nil {
				return err
			}
			return a.steer(ctx, id, change, f)
		}),
	}
	fields.Register(command.Flags())
	f.register(command.Flags())
	return command
}

func (a *app) readUpdate(ctx context.Context, args []string, fields input.PatchFlags) (id string, _ connect.Change, _ error) {
	patch, err := fields.Encode()
	switch {
	case err != nil:
		return "", nil, err
	case patch == nil:
		return a.readReplacement(ctx, args)
	case len(args) == 2:
		return "", nil, exit.Usagef("FILE is the whole spec, so put the flags' fields in it, or leave it out")
	}
	return args[0], func(c *pollkeeper.Client, ctx context.Context, id string) (spec.Status, error) {
		return c.Patch(ctx, id, patch)
	}, nil
}

func (a *app) readReplacement(ctx context.Context, args []string) (id string, _ connect.Change, _ error) {
	path := args[len(args)-1]
	if _, err := os.Stat(path); err != nil && len(args) == 1 && path != "-" {
		return "", nil, exit.Usagef("%q is not a file, and no flag says what to change; give a FILE, or a flag such as --every", path)
	}
	run, err := input.ReadSpec(ctx, a.Stdin, path)
	if err != nil {
		return "", nil, err
	}
	if id = args[0]; len(args) == 1 {
		id = wire.IDOf(run)
	}
	if id == "" {
		return "", nil, exit.Usagef(`%s has no id; name the run, as in "update ID FILE"`, path)
	}
	return id, func(c *pollkeeper.Client, ctx context.Context, id string) (spec.Status, error) {
		return c.Update(ctx, id, run)
	}, nil
}
