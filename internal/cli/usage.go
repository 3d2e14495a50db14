package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/foreground"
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
	return fmt.Errorf("unknown command %q%s", args[0], document.DidYouMean(args[0], names))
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
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			names = append(names, flag.Name)
		}
	})
	if nearest := document.Nearest(typed, names); nearest != "" {
		return fmt.Errorf("%w; did you mean --%s?", err, nearest)
	}
	return err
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

// someArguments takes one argument or more, none of which is empty.
func someArguments(complaint string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || slices.Contains(args, "") {
			return errors.New(complaint)
		}
		return nil
	}
}

// orCheck lets --check take the place of the arguments that a rule asks for.
func orCheck(rule cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case !namesCheck(command):
			return rule(command, args)
		case len(args) > 0:
			return fmt.Errorf("--check takes the place of a URL, so %s takes no argument with it", command.Name())
		}
		return nil
	}
}

func namesCheck(command *cobra.Command) bool { return command.Flags().Changed("check") }

// orSubmit lets a command with --submit leave out its arguments, since the reply can say what to poll.
func orSubmit(rule cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if submits(command) && len(args) == 0 {
			return nil
		}
		return rule(command, args)
	}
}

func submits(command *cobra.Command) bool { return command.Flags().Changed("submit") }

// firstOf returns the one argument of a command, or "" if a flag took its place.
func firstOf(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// refuseEmptyFlags catches an unset shell variable: --until "" would turn a wait into a health check.
func refuseEmptyFlags(command *cobra.Command, _ []string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		if strings.TrimSpace(flag.Value.String()) == "" || isList && len(list.GetSlice()) == 0 {
			err = fmt.Errorf("--%s is empty", flag.Name)
		}
	})
	return err
}

// withID completes a command whose one argument is a run's ID.
func withID(command *cobra.Command, body func(ctx context.Context, id string) error) *cobra.Command {
	command.Args, command.ValidArgsFunction = oneArgument("ID"), cobra.NoFileCompletions
	command.RunE = exit.Action(func(ctx context.Context, args []string) error { return body(ctx, args[0]) })
	return command
}

// withSession is like withID, but also adds the flags that choose a Temporal, and runs body as [connect.Connector.Use] does.
func (a *app) withSession(command *cobra.Command, body func(ctx context.Context, s *connect.Session, id string) error) *cobra.Command {
	var target connect.Flags
	target.RegisterWithConfig(command.Flags())
	return withID(command, func(ctx context.Context, id string) error {
		return a.connector.Use(ctx, target, func(ctx context.Context, s *connect.Session) error { return body(ctx, s, id) })
	})
}

// addReceiptFlags adds the flags for a receipt, and has them checked before the command connects.
func addReceiptFlags(command *cobra.Command) *foreground.ReceiptFlags {
	var output foreground.ReceiptFlags
	output.Register(command.Flags())
	command.PreRunE = exit.Action(func(context.Context, []string) error { return output.Check() })
	return &output
}
