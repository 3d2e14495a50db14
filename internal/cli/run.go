package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) runCommand() *cobra.Command {
	var start startFlags
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a spec from a YAML or JSON file",
		Long: `Run a spec from a YAML or JSON file, or from standard input if FILE is "-".
"pollkeeper schema" describes every field.

` + watchHelp + "\n\nFor a wait or group:\n" + foregroundHelp,
		Example: `  pollkeeper run examples/wait.yaml
  pollkeeper run deploy.yaml --config worker.yaml --state .pollkeeper --receipt receipt.json
  pollkeeper run deploy.yaml --address temporal.example.com:7233 --detach`,
		Args: oneArgument("FILE"),
		RunE: action(func(ctx context.Context, args []string) error {
			run, err := a.readSpec(ctx, args[0])
			if err != nil {
				return err
			}
			return a.start(ctx, run, start)
		}),
	}
	start.registerForWatches(command.Flags())
	start.register(command)
	return command
}
