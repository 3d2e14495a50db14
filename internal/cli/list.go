package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

type listFlags struct{ all, unhealthy, json bool }

func (a *app) listCommand() *cobra.Command {
	var (
		target targetFlags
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
		RunE: action(func(ctx context.Context, _ []string) error {
			wanted, err := pairs("label", "=", labels)
			if err != nil {
				return err
			}
			return a.visit(ctx, target, func(ctx context.Context, s *session) error {
				return a.list(ctx, s, wanted, f)
			})
		}),
	}
	command.Flags().StringArrayVar(&labels, "label", nil, "only runs labelled `NAME=VALUE`; repeatable")
	command.Flags().BoolVar(&f.all, "all", false, "include the runs that have ended")
	command.Flags().BoolVar(&f.unhealthy, "unhealthy", false, "only the watches that are unhealthy; exit 3 if there are any")
	command.Flags().BoolVar(&f.json, "json", false, "print a JSON array")
	target.register(command.Flags())
	return command
}

func (a *app) list(ctx context.Context, s *session, labels map[string]string, f listFlags) error {
	runs, err := s.List(ctx, pollkeeper.ListOptions{Labels: labels, IncludeEnded: f.all})
	if err != nil {
		return err
	}
	if f.unhealthy {
		if len(runs) > 0 {
			a.noteMissingWorker(ctx, s) // only a worker can mark a watch
		}
		runs = slices.DeleteFunc(runs, func(run spec.Summary) bool { return run.Unhealthy == "" })
	}
	if err := a.printRuns(runs, f); err != nil || !f.unhealthy || len(runs) == 0 {
		return err
	}
	return &exitError{code: exitUnhealthy}
}

func (a *app) printRuns(runs []spec.Summary, f listFlags) error {
	switch {
	case f.json:
		return view.JSON(a.Stdout, append([]spec.Summary{}, runs...))
	case len(runs) > 0:
		return a.out.List(runs, time.Now())
	case f.unhealthy:
		a.progress.Notef("No watch is unhealthy.")
	case f.all:
		a.progress.Notef("No runs found.")
	default:
		a.progress.Notef("No runs found. --all includes those that have ended.")
	}
	return nil
}
