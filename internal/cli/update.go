package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (a *app) updateCommand() *cobra.Command {
	var (
		fields patchFlags
		f      steerFlags
	)
	command := &cobra.Command{
		Use:   "update ID [FILE]",
		Short: "Change the spec of a run that is going on",
		Long: `Change the spec of a wait or watch, which keeps its spend and checkpoint. Flags change only the
fields they name. FILE ("-" is standard input) replaces the whole spec, and needs no ID if
the spec gives one.

Budgets count from the run's start. A change of url, items, key or version is refused.`,
		Example: `  pollkeeper update orders --every 5m --label team=payments
  pollkeeper update deploy-42 --timeout 2h
  pollkeeper update orders.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 2 || slices.Contains(args, "") {
				return errors.New("update takes an ID and flags, an ID and a FILE, or a FILE")
			}
			return nil
		},
		RunE: action(func(ctx context.Context, args []string) error {
			id, change, err := a.readUpdate(ctx, args, fields)
			if err != nil {
				return err
			}
			return a.steer(ctx, id, change, f)
		}),
	}
	fields.register(command.Flags())
	f.register(command.Flags())
	return command
}

func (a *app) readUpdate(ctx context.Context, args []string, fields patchFlags) (id string, _ steering, _ error) {
	patch, err := fields.encode()
	switch {
	case err != nil:
		return "", nil, err
	case patch == nil:
		return a.readReplacement(ctx, args)
	case len(args) == 2:
		return "", nil, usagef("FILE is the whole spec, so put the flags' fields in it, or leave it out")
	}
	return args[0], func(c *pollkeeper.Client, ctx context.Context, id string) (spec.Status, error) {
		return c.Patch(ctx, id, patch)
	}, nil
}

func (a *app) readReplacement(ctx context.Context, args []string) (id string, _ steering, _ error) {
	path := args[len(args)-1]
	if _, err := os.Stat(path); err != nil && len(args) == 1 && path != "-" {
		return "", nil, usagef("%q is not a file, and no flag says what to change; give a FILE, or a flag such as --every", path)
	}
	run, err := a.readSpec(ctx, path)
	if err != nil {
		return "", nil, err
	}
	if id = args[0]; len(args) == 1 {
		id = wire.IDOf(run)
	}
	if id == "" {
		return "", nil, usagef(`%s has no id; name the run, as in "update ID FILE"`, path)
	}
	return id, func(c *pollkeeper.Client, ctx context.Context, id string) (spec.Status, error) {
		return c.Update(ctx, id, run)
	}, nil
}

// patchFlags hold the fields that update can change without a file.
type patchFlags struct {
	every            spec.Duration
	budget           spec.Budget
	description      string
	labels, unlabels []string
}

func (f *patchFlags) register(flags *pflag.FlagSet) {
	flags.Var((*durationFlag)(&f.every), "every", "`DURATION` between polls")
	flags.Var((*durationFlag)(&f.budget.Time), "timeout", "give up `DURATION` after the run's start")
	flags.Var((*countFlag)(&f.budget.Polls), "max-polls", "give up after `N` polls in all")
	flags.Var((*countFlag)(&f.budget.Requests), "max-requests", "give up after `N` requests in all")
	flags.StringVar(&f.description, "description", "", "`TEXT` for lists and the receipt")
	flags.StringArrayVar(&f.labels, "label", nil, "set the label `NAME=VALUE`; repeatable")
	flags.StringArrayVar(&f.unlabels, "remove-label", nil, "remove the label `NAME`; repeatable")
}

// encode returns a JSON merge patch, or nil if no flag is set.
func (f patchFlags) encode() (json.RawMessage, error) {
	set, err := pairs("label", "=", f.labels)
	if err != nil {
		return nil, err
	}
	labels := map[string]*string{}
	for name, value := range set {
		labels[name] = &value
	}
	for _, name := range f.unlabels {
		if labels[name] != nil {
			return nil, usagef("--label and --remove-label both name %q", name)
		}
		labels[name] = nil
	}
	patch, err := json.Marshal(struct {
		Description string             `json:"description,omitempty"`
		Labels      map[string]*string `json:"labels,omitempty"`
		Poll        spec.Poll          `json:"poll,omitzero"`
		Budget      spec.Budget        `json:"budget,omitzero"`
	}{f.description, labels, spec.Poll{Every: f.every}, f.budget})
	if string(patch) == "{}" {
		return nil, nil
	}
	return patch, err
}
