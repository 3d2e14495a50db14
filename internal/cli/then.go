package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
)

const thenHelp = `A COMMAND after -- is run, with no shell, once the wait is satisfied. The receipt then goes to
standard error, unless --json is given, and the exit code is the command's.`

// splitAtDash parts a command's own arguments from the program that follows "--". What follows is its own too if it is
// a URL, or if the command still needs an argument.
func splitAtDash(command *cobra.Command, args []string) (own, program []string) {
	dash := command.ArgsLenAtDash()
	if dash < 0 || dash == len(args) || dash == 0 && !namesCheck(command) && !submits(command) || strings.Contains(args[dash], "://") {
		return args, nil
	}
	return args[:dash], args[dash:]
}

// beforeDash applies a rule to the command's own arguments.
func beforeDash(rule cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		own, _ := splitAtDash(command, args)
		return rule(command, own)
	}
}

// runThen runs the program that a satisfied wait left to be run, unless the command was interrupted at any time.
// Signals must no longer be caught, so that one that comes now still ends this process.
func (a *app) runThen(interrupted bool) error {
	if interrupted {
		a.Progress.Notef("pollkeeper: interrupted, so %s is not run", a.then[0])
		return exit.With(exit.Interrupted, nil)
	}
	return a.RunInstead(a.then, a.Stdin)
}
