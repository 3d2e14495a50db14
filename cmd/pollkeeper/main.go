// Command pollkeeper polls HTTP APIs durably. It has every command, and a Temporal server built in.
package main

import (
	"context"
	"os"

	"github.com/pollkeeper/pollkeeper/internal/cli"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/engine"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Program{
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		StartEngine: startEngine,
	}))
}

func startEngine(ctx context.Context, options connect.EngineOptions) (connect.Engine, error) {
	return engine.Start(ctx, engine.Options(options))
}
