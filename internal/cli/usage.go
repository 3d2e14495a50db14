package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
)

func noSuchCommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
	}
	if args[0] == "dev" || args[0] == "demo" {
		return fmt.Errorf("%s needs the engine, which only cmd/pollkeeper has", args[0])
	}
	return fmt.Errorf("unknown command %q; did you mean %q?", args[0], document.Nearest(args[0], names))
}

func explainFlagError(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	// After a misspelt command, the flag is not what is wrong.
	if args := command.Flags().Args(); command.HasSubCommands() && len(args) > 0 {
		return noSuchCommand(command, args)
	}
	if command.HasSubCommands() {
		return fmt.Errorf("%w; flags go after a command", err)
	}
	typed := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		typed, _, _ = strings.Cut(letters, "=")
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return fmt.Errorf("%w; did you mean --%s?", err, document.Nearest(typed, names))
}

// oneArgument takes exactly one argument, which is not empty.
func oneArgument(name string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) > 1 {
			return fmt.Errorf("%s takes one %s, but got %d arguments; quote a value that has spaces", command.Name(), name, len(args))
		}
		if len(args) == 0 || args[0] == "" {
			return fmt.Errorf("%s needs one %s", command.Name(), name)
		}
		return nil
	}
}
