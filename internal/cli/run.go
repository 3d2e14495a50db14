package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/internal/document"
	"github.com/pollkeeper/pollkeeper/spec"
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

// readSpec gives up when ctx ends, as a terminal or a pipe may never send anything.
func (a *app) readSpec(ctx context.Context, path string) (spec.Spec, error) {
	var run spec.Spec
	done := make(chan error, 1)
	go func() {
		var err error
		run, err = a.parseFile(path)
		done <- err
	}()
	select {
	case err := <-done:
		return run, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (a *app) parseFile(path string) (spec.Spec, error) {
	name, source := "standard input", a.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, usagef("%w", err)
		}
		defer func() { _ = file.Close() }()
		name, source = path, file
	}
	data, err := io.ReadAll(io.LimitReader(source, document.MaxSpecFileBytes+1))
	if err != nil {
		return nil, usagef("%w", err)
	}
	run, err := spec.Parse(data)
	if err != nil {
		return nil, usagef("%s: %w", name, err)
	}
	return run, nil
}
