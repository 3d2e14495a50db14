package cli

import "github.com/spf13/cobra"

// Commands returns the program's commands and their flags, to be read and not run.
func Commands(program Program) *cobra.Command {
	return (&app{Program: program}).rootCommand()
}
