package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/decide/plan"
)

func (a *app) planCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "plan FILE",
		Short: "Show what a spec will do and spend, and its risks",
		Long: `Show what a spec will do, with every default filled in, what it can spend, and
what in it is risky. FILE may be "-" for standard input. No request is made.

Exit codes: 0 a valid spec, with or without warnings; 2 a bad flag or spec.`,
		Example: `  pollkeeper plan examples/watch.yaml
  pollkeeper plan deploy.yaml --json | jq -e '.warnings == []'`,
		Args: oneArgument("FILE"),
		RunE: action(func(ctx context.Context, args []string) error {
			run, err := a.readSpec(ctx, args[0])
			if err != nil {
				return err
			}
			planned, err := plan.Of(run)
			if err != nil {
				return usagef("%w", err)
			}
			if asJSON {
				return view.JSON(a.Stdout, planned)
			}
			return planSheet(planned).writeTo(a.Stdout)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the plan as JSON")
	return command
}
