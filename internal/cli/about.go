package cli

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
	"github.com/pollkeeper/pollkeeper/internal/schema"
)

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
		RunE: action(func(_ context.Context, args []string) error {
			chosen := schema.Spec()
			if len(args) > 0 {
				if err := document.OneOf("schema", args[0], "spec", "config"); err != nil {
					return usagef("%w", err)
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
		RunE: action(func(context.Context, []string) error {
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
