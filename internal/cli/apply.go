package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

type applyFlags struct {
	target                         connect.Flags
	config                         input.ConfigFlags
	labels, startOver              []string
	dryRun, prune, keepPlace, json bool
}

func (a *app) applyCommand() *cobra.Command {
	var f applyFlags
	command := &cobra.Command{
		Use:   "apply FILE|DIR...",
		Short: "Start or update the watches in some files",
		Long: `Start or update the watch in each file, on a Temporal that has a worker. Every file is checked
before anything changes, and a second apply changes nothing, unless it has --start-over.

A directory gives its *.yaml, *.yml and *.json files in name order, those of its subdirectories
included and hidden ones left out. "-" is standard input.

A changed url is refused unless you say what it means. With --keep-place it is the same list, and
the watch keeps its keys, pending events and watermark. With --start-over ID that watch begins
again from nothing, and drops the events that it cannot deliver first.`,
		Example: `  pollkeeper apply watches/ --dry-run --config worker.yaml
  pollkeeper apply watches/ --prune --label fleet=shop
  pollkeeper apply watches/orders.yaml --keep-place`,
		Args: someArguments("apply needs a FILE or DIR"),
		RunE: exit.Action(func(ctx context.Context, args []string) error { return a.apply(ctx, args, f) }),
	}
	flags := command.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, "say what would change, and change nothing")
	flags.BoolVar(&f.prune, "prune", false, "cancel the watches that have every --label and are in no file")
	flags.StringArrayVar(&f.labels, "label", nil, "the `NAME=VALUE` that marks the watches to --prune among; repeatable")
	flags.BoolVar(&f.keepPlace, "keep-place", false, "take a changed url, and keep the watch's keys, pending events and watermark")
	flags.StringArrayVar(&f.startOver, "start-over", nil, "start the watch with this `ID` from nothing; repeatable")
	f.config.RegisterNames(flags)
	flags.BoolVar(&f.json, "json", false, "print the steps as a JSON array")
	f.target.Register(flags)
	_ = flags.MarkHidden("state") // The flag exists only so that it can be refused with a reason.
	return command
}

func (f applyFlags) options() (pollkeeper.ApplyOptions, error) {
	labels, err := input.Labels(f.labels)
	switch {
	case f.target.StateDir != "":
		err = exit.Usagef(`--state: a private engine stops when this command exits; run "pollkeeper dev --state DIR", and apply without --state`)
	case f.prune && len(f.labels) == 0:
		err = exit.Usagef("--prune needs --label NAME=VALUE, to say which watches these files own")
	case !f.prune && len(f.labels) > 0:
		err = exit.Usagef("--label says what --prune may cancel; to label a watch, put labels in its file")
	}
	return pollkeeper.ApplyOptions{DryRun: f.dryRun, Prune: labels, KeepPlace: f.keepPlace, StartOver: f.startOver}, err
}

func (a *app) apply(ctx context.Context, paths []string, f applyFlags) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	checkNames, err := f.config.LoadNames()
	if err != nil {
		return err
	}
	listed, problems := input.ReadFleet(ctx, a.Stdin, paths, options.Prune, checkNames)
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(problems) > 0 {
		a.noteProblems(problems, nil)
		return exit.Usagef("nothing was changed")
	}
	if f.keepPlace {
		a.noteUnnamed(listed)
	}
	return a.connector.Use(ctx, f.target, func(ctx context.Context, s *connect.Session) error {
		s.NoteMissingWorker(ctx)
		steps, err := s.Apply(ctx, listed.Watches, options)
		if refused, ok := err.(interface{ Unwrap() []error }); ok && len(steps) == 0 {
			a.noteProblems(refused.Unwrap(), listed.Files)
			return exit.Classify(ctx, unchangedError{err})
		}
		if err != nil && len(steps) == 0 {
			return err
		}
		return errors.Join(err, a.printSteps(steps, f))
	})
}

// noteUnnamed warns of the watches that --keep-place cannot help, because their IDs come from their URLs.
func (a *app) noteUnnamed(listed input.Fleet) {
	for _, watch := range listed.Watches {
		if watch.ID == "" && watch.URL != "" {
			a.Progress.Notef("warning: %s has no id, so a changed url starts another watch; to keep its place, set id to the ID that it has run under", listed.Files[wire.IDOf(watch)])
		}
	}
}

// unchangedError keeps the exit code of problems that have been printed, and does not repeat them.
type unchangedError struct{ problems error }

func (e unchangedError) Error() string { return "nothing was changed" }

func (e unchangedError) Unwrap() error { return e.problems }

// noteProblems prints a line for each problem. If one starts with a watch's ID, the name of that watch's file is put first.
func (a *app) noteProblems(problems []error, files map[string]string) {
	for _, problem := range problems {
		words := problem.Error()
		if cause := errors.Unwrap(problem); cause != nil {
			if file := files[strings.TrimSuffix(words, ": "+cause.Error())]; file != "" {
				words = file + ": " + words
			}
		}
		a.Progress.Notef("%s", words)
	}
}

func (a *app) printSteps(steps []pollkeeper.Applied, f applyFlags) error {
	if f.json {
		return view.JSON(a.Stdout, steps)
	}
	for _, step := range steps {
		if err := a.Out.Step(string(step.Action), step.ID); err != nil {
			return err
		}
	}
	if f.dryRun {
		a.Progress.Notef("Dry run: nothing was changed.")
	}
	return nil
}
