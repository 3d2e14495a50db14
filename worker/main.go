// Command worker runs a Pollkeeper worker for an external Temporal. It has no server built in.
package main

import (
	"context"
	"os"

	"github.com/pollkeeper/pollkeeper/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Program{
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		DefaultCommand: "worker",
	}))
}
