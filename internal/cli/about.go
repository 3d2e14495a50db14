package cli

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/schema"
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
			return input.CompletePresets(spec.KindWait, spec.KindWatch)(command, args, typed)
		},
		RunE: exit.Action(func(_ context.Context, args []string) error {
			switch {
			case len(args) == 0 && asJSON:
				return view.JSON(a.Stdout, spec.Presets())
			case len(args) == 0:
				return a.Out.Presets(spec.Presets())
			}
			preset, err := probe.Preset(args[0])
			if err != nil {
				return exit.Usagef("%w", err)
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

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema [spec|config]",
		Short: "Print the JSON Schema of specs or of the worker's config",
		Long: `Print the JSON Schema of specs or of the worker's config, with each field's meaning.
An editor uses it to complete and check a YAML file that starts with:

  # yaml-language-server: $schema=spec.schema.json`,
		Example: `  pollkeeper schema > spec.schema.json
  pollkeeper schema config > config.schema.json`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: []string{"spec", "config"},
		RunE: exit.Action(func(_ context.Context, args []string) error {
			chosen := schema.Spec()
			if len(args) > 0 {
				if err := document.OneOf("schema", args[0], "spec", "config"); err != nil {
					return exit.Usagef("%w", err)
				}
				if args[0] == "config" {
					chosen = schema.Config()
				}
			}
			_, err := io.WriteString(a.Stdout, chosen)
			return err
		}),
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  pollkeeper version",
		Args:    cobra.NoArgs,
		RunE: exit.Action(func(context.Context, []string) error {
			_, err := fmt.Fprintln(a.Stdout, "pollkeeper version", version())
			return err
		}),
	}
}

func version() string {
	module := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		module = build.Main.Version
	}
	return fmt.Sprintf("%s, Temporal SDK %s, %s %s/%s", module, temporal.SDKVersion, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
