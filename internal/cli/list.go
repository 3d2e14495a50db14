package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

type listFlags struct{ all, unhealthy, json bool }

func (a *app) listCommand() *cobra.Command {
	var (
		target connect.Flags
		labels []string
		f      listFlags
	)
	command := &cobra.Command{
		Use:   "list",
		Short: "List runs",
		Long:  "List the runs that are going on. This needs no worker.",
		Example: `  pollkeeper list
  pollkeeper list --all --label team=payments --json
  pollkeeper list --unhealthy`,
		Args: cobra.NoArgs,
		RunE: exit.Action(func(ctx context.Context, _ []string) error {
			wanted, err := input.Labels(labels)
			if err != nil {
				return err
			}
			return a.connector.Use(ctx, target, func(ctx context.Context, s *connect.Session) error {
				return a.list(ctx, s, wanted, f)
			})
		}),
	}
	command.Flags().StringArrayVar(&labels, "label", nil, "only runs labelled `NAME=VALUE`; repeatable")
	command.Flags().BoolVar(&f.all, "all", false, "include the runs that have ended")
	command.Flags().BoolVar(&f.unhealthy, "unhealthy", false, "only the watches that are unhealthy, or died in the last 7 days; exit 3 if there are any")
	command.Flags().BoolVar(&f.json, "json", false, "print a JSON array")
	target.Register(command.Flags())
	return command
}

func (a *app) list(ctx context.Context, s *connect.Session, labels map[string]string, f listFlags) error {
	runs, err := s.List(ctx, pollkeeper.ListOptions{Labels: labels, IncludeEnded: f.all, IncludeDeadWatches: f.unhealthy})
	if err != nil {
		return err
	}
	if f.unhealthy {
		if slices.ContainsFunc(runs, func(run spec.Summary) bool { return run.Running }) {
			s.NoteMissingWorker(ctx) // Only a worker can mark a watch as unhealthy.
		}
		runs = slices.DeleteFunc(runs, func(run spec.Summary) bool { return run.Unhealthy == "" })
	}
	if err := a.printRuns(runs, f); err != nil || !f.unhealthy || len(runs) == 0 {
		return err
	}
	return exit.With(exit.Unhealthy, nil)
}

func (a *app) printRuns(runs []spec.Summary, f listFlags) error {
	switch {
	case f.json:
		return view.JSON(a.Stdout, append([]spec.Summary{}, runs...))
	case len(runs) > 0:
		return a.Out.List(runs, time.Now())
	case f.unhealthy:
		a.Progress.Notef("No watch is unhealthy.")
	case f.all:
		a.Progress.Notef("No runs found.")
	default:
		a.Progress.Notef("No runs found. --all includes those that have ended.")
	}
	return nil
}
