package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
)

type applyFlags struct {
	target              targetFlags
	labels              []string
	dryRun, prune, json bool
}

func (a *app) applyCommand() *cobra.Command {
	var f applyFlags
	command := &cobra.Command{
		Use:   "apply FILE|DIR...",
		Short: "Start or update the watches in some files",
		Long: `Start or update the watch in each file, on a Temporal that has a worker. Every file is checked
before anything changes, and a second apply changes nothing.

A directory gives its *.yaml, *.yml and *.json files in name order, those of its subdirectories
included and hidden ones left out. "-" is standard input.`,
		Example: `  pollkeeper apply watches/ --dry-run
  pollkeeper apply watches/ --prune --label fleet=shop`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || slices.Contains(args, "") {
				return errors.New("apply needs a FILE or DIR")
			}
			return nil
		},
		RunE: action(func(ctx context.Context, args []string) error { return a.apply(ctx, args, f) }),
	}
	flags := command.Flags()
	flags.BoolVar(&f.dryRun, "dry-run", false, "say what would change, and change nothing")
	flags.BoolVar(&f.prune, "prune", false, "cancel the watches that have every --label and are in no file")
	flags.StringArrayVar(&f.labels, "label", nil, "the `NAME=VALUE` that marks the watches to --prune among; repeatable")
	flags.BoolVar(&f.json, "json", false, "print the steps as a JSON array")
	f.target.register(flags)
	_ = flags.MarkHidden("state") // registered just above, to be refused with a reason
	return command
}

func (f applyFlags) options() (pollkeeper.ApplyOptions, error) {
	labels, err := pairs("label", "=", f.labels)
	switch {
	case f.target.stateDir != "":
		err = usagef(`--state: a private engine stops when this command exits; run "pollkeeper dev --state DIR", and apply without --state`)
	case f.prune && len(f.labels) == 0:
		err = usagef("--prune needs --label NAME=VALUE, to say which watches these files own")
	case !f.prune && len(f.labels) > 0:
		err = usagef("--label says what --prune may cancel; to label a watch, put labels in its file")
	}
	return pollkeeper.ApplyOptions{DryRun: f.dryRun, Prune: labels}, err
}

func (a *app) apply(ctx context.Context, paths []string, f applyFlags) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	listed, faults := a.readFleet(ctx, paths, options.Prune)
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(faults) > 0 {
		a.noteFaults(faults, nil)
		return usagef("nothing was changed")
	}
	return a.visit(ctx, f.target, func(ctx context.Context, s *session) error {
		a.noteMissingWorker(ctx, s)
		steps, err := s.Apply(ctx, listed.watches, options)
		if refused, ok := err.(interface{ Unwrap() []error }); ok && len(steps) == 0 {
			a.noteFaults(refused.Unwrap(), listed.files)
			return withExitCode(ctx, unchangedError{err})
		}
		if err != nil && len(steps) == 0 {
			return err
		}
		return errors.Join(err, a.printSteps(steps, f))
	})
}

// unchangedError stands for faults that are already printed.
type unchangedError struct{ faults error }

func (e unchangedError) Error() string { return "nothing was changed" }
func (e unchangedError) Unwrap() error { return e.faults }

// noteFaults prints a line for each fault, and names the file of one that starts with a watch's ID.
func (a *app) noteFaults(faults []error, files map[string]string) {
	for _, fault := range faults {
		words := fault.Error()
		if cause := errors.Unwrap(fault); cause != nil {
			if file := files[strings.TrimSuffix(words, ": "+cause.Error())]; file != "" {
				words = file + ": " + words
			}
		}
		a.progress.Notef("%s", words)
	}
}

func (a *app) printSteps(steps []pollkeeper.Applied, f applyFlags) error {
	if f.json {
		return view.JSON(a.Stdout, steps)
	}
	for _, step := range steps {
		if err := a.out.Step(string(step.Action), step.ID); err != nil {
			return err
		}
	}
	if f.dryRun {
		a.progress.Notef("Dry run: nothing was changed.")
	}
	return nil
}
