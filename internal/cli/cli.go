// Package cli is Pollkeeper's command line. It never imports the Temporal server:
// a program that embeds one passes it in through [Program].
package cli

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

// Program is what a main package gives to [Run].
type Program struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// StartEngine starts a Temporal server in this process. It is nil in a program that has none.
	StartEngine func(context.Context, EngineOptions) (Engine, error)
	// DefaultCommand runs when the arguments name none. Empty shows the help.
	DefaultCommand string
}

// Engine is a Temporal server in this process.
type Engine interface {
	Address() string
	Stop() error
}

// EngineOptions has the fields of engine.Options, to which it converts.
type EngineOptions struct {
	Dir              string
	Address          string
	UIAddress        string
	SearchAttributes []string
	Logger           *slog.Logger
	Warn             func(message string)
}

// app is one invocation.
type app struct {
	Program
	out      view.Screen
	progress *view.Progress
	advanced chan struct{}
}

// Run runs the command that args name and returns the exit code. The first SIGINT or SIGTERM
// asks the command to end, as cancelling ctx does. Run returns at the second, or if the command is stuck.
func Run(ctx context.Context, args []string, program Program) int {
	jq.LimitHeap() // This process is ours, so expressions can be stopped when they grow its heap.
	a := &app{Program: program, out: view.Detect(program.Stdout), progress: view.NewProgress(view.Detect(program.Stderr))}
	a.advanced = make(chan struct{}, 1)
	root := a.rootCommand()
	root.SetArgs(withDefaultCommand(args, program.DefaultCommand))
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	return a.untilStopped(ctx, signals, func(ctx context.Context) int {
		defer a.progress.Clear()
		command, err := root.ExecuteContextC(ctx)
		return a.report(command, err)
	})
}

func withDefaultCommand(args []string, name string) []string {
	if name == "" || len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return append([]string{}, args...) // cobra reads os.Args in place of nil
	}
	return append([]string{name}, args...)
}

const rootHelp = `Pollkeeper polls HTTP APIs durably, within a budget, and says in a receipt how it ended.

Which Temporal a command uses, first match first:
  1. --state DIR: a private engine kept in DIR. The same command after a crash resumes.
  2. --address, TEMPORAL_ADDRESS or a Temporal profile, with no fallback.
  3. wait, watch or run in the foreground: a private engine, if the program has one. A wait's
     or group's is in memory, and a watch's in its own folder under ~/.local/state/pollkeeper.
  4. localhost:7233, where "pollkeeper dev" listens.

` + exitCodeHelp

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pollkeeper",
		Short: "Poll HTTP APIs durably",
		Long:  rootHelp,
		Example: `  pollkeeper demo
  pollkeeper wait http://localhost:8080/healthz --timeout 2m
  pollkeeper watch https://blog.example.com/feed.xml --format feed
  pollkeeper run examples/wait.yaml`,
		Version:       version(),
		Args:          noSuchCommand,
		RunE:          func(command *cobra.Command, _ []string) error { return command.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(explainFlagError)
	addGroup(root, "Prepare:", a.probeCommand(), a.planCommand(), a.presetsCommand())
	addGroup(root, "Start:", a.waitCommand(), a.watchCommand(), a.runCommand(), a.applyCommand())
	addGroup(root, "Look and steer:", a.listCommand(), a.statusCommand(), a.attachCommand(), a.receiptCommand(), a.cancelCommand(),
		a.pauseCommand(), a.resumeCommand(), a.pollNowCommand(), a.updateCommand(), a.handOffCommand(),
		a.inboxCommand(), a.ackCommand(), a.pushCommand())
	serve := []*cobra.Command{a.workerCommand()}
	if a.StartEngine != nil {
		serve = append(serve, a.devCommand())
		root.AddCommand(a.demoCommand())
	}
	addGroup(root, "Serve:", serve...)
	root.AddCommand(a.schemaCommand(), a.versionCommand())
	addCompletion(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		command.Flags().SortFlags = false
		root.AddCommand(command)
	}
}

// addCompletion makes an unknown shell an error, where cobra would print help into the user's script.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if command.Name() == "completion" {
			command.Args, command.RunE = noSuchCommand, root.RunE
			command.Example = "  source <(pollkeeper completion bash)"
		}
	}
}
