package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/spec"
)

func (a *app) presetsCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "presets [NAME]",
		Short: "List the presets, or print one",
		Long: `List the presets, or print one as a spec, with the form of its URL.

A preset holds a vendor's rules. Name it with --preset, or with "preset:" in a spec,
and it fills the fields that you leave unset.`,
		Example: `  pollkeeper presets
  pollkeeper presets github-run
  pollkeeper wait https://api.github.com/repos/OWNER/REPO/actions/runs/42 --preset github-run`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return completePresets(spec.KindWait, spec.KindWatch)(command, args, typed)
		},
		RunE: action(func(_ context.Context, args []string) error {
			if len(args) == 0 {
				return a.listPresets(asJSON)
			}
			preset, err := probe.Preset(args[0])
			if err != nil {
				return usagef("%w", err)
			}
			if asJSON {
				return view.JSON(a.Stdout, preset)
			}
			_, err = io.WriteString(a.Stdout, preset.Source)
			return err
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each preset's name, kind, description and source")
	return command
}

func (a *app) listPresets(asJSON bool) error {
	if asJSON {
		return view.JSON(a.Stdout, spec.Presets())
	}
	table := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NAME\tKIND\tDESCRIPTION") // Flush writes, and reports
	for _, preset := range spec.Presets() {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", preset.Name, preset.Kind, preset.Description)
	}
	return table.Flush()
}

// addPresetFlag adds --preset, which completes to the presets of these kinds.
func addPresetFlag(command *cobra.Command, name *string, kinds ...spec.Kind) {
	command.Flags().StringVar(name, "preset", "", "take the vendor's rules from the preset `NAME`; \"presets\" lists them")
	_ = command.RegisterFlagCompletionFunc("preset", completePresets(kinds...)) // fails only for a flag that is missing
}

func completePresets(kinds ...spec.Kind) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		for _, preset := range spec.Presets() {
			if slices.Contains(kinds, preset.Kind) {
				names = append(names, cobra.CompletionWithDesc(preset.Name, preset.Description))
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
