// Package cli has Pollkeeper's commands, and its sub-packages do the work that they share. It never imports the Temporal
// server: a program that embeds one passes it in through [Program].
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/foreground"
	"github.com/pollkeeper/pollkeeper/internal/cli/serve"
	"github.com/pollkeeper/pollkeeper/internal/format/jq"
)

// Program is what a main package gives to [Run].
type Program struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// StartEngine starts a Temporal server in this process. It is nil in a program that has none.
	StartEngine func(context.Context, connect.EngineOptions) (connect.Engine, error)
	// DefaultCommand runs when the arguments name none. If it is empty, the help is shown.
	DefaultCommand string
}

// app is one invocation of the program.
type app struct {
	Program
	*foreground.Console
	connector connect.Connector
	// then is the program to run once the command has let go of its engine. Only a satisfied run sets it.
	then []string
}

func newApp(program Program) *app {
	console := foreground.NewConsole(program.Stdout, program.Stderr)
	return &app{Program: program, Console: console, connector: connect.Connector{StartEngine: program.StartEngine, Progress: console.Progress}}
}

// Run runs the command that args name and returns the exit code. The first SIGINT or SIGTERM
// asks the command to end, as cancelling ctx does. Run returns at the second, or if the command is stuck.
func Run(ctx context.Context, args []string, program Program) int {
	jq.LimitHeap() // This process is ours, so expressions can be stopped when they grow its heap.
	a := newApp(program)
	root := a.rootCommand()
	root.SetArgs(withDefaultCommand(args, program.DefaultCommand))
	// The second channel is never read, and so keeps a signal that came just as the command ended.
	signals, signalled := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(signalled, os.Interrupt, syscall.SIGTERM)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	code := a.UntilStopped(ctx, signals, func(ctx context.Context) int {
		defer a.Progress.Clear()
		command, err := root.ExecuteContextC(ctx)
		return a.report(command, err)
	})
	signal.Stop(signals)
	signal.Stop(signalled)
	if code != exit.OK || a.then == nil {
		return code
	}
	return a.report(root, a.runThen(len(signalled) > 0 || ctx.Err() != nil))
}

func withDefaultCommand(args []string, name string) []string {
	if name == "" || len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return append([]string{}, args...) // Given nil, cobra would read os.Args.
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

` + exit.Help

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pollkeeper",
		Short: "Poll HTTP APIs durably",
		Long:  rootHelp,
		Example: `  pollkeeper demo
  pollkeeper wait http://localhost:8080/healthz --timeout 2m
  pollkeeper watch https://blog.example.com/feed.xml --format feed
  pollkeeper run examples/wait.yaml`,
		Version:           version(),
		Args:              noSuchCommand,
		RunE:              func(command *cobra.Command, _ []string) error { return command.Help() },
		PersistentPreRunE: refuseEmptyFlags,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(explainFlagError)
	addGroup(root, "Prepare:", a.probeCommand(), a.planCommand(), a.presetsCommand())
	addGroup(root, "Start:", a.waitCommand(), a.watchCommand(), a.runCommand(), a.applyCommand())
	addGroup(root, "Look and steer:", a.listCommand(), a.statusCommand(), a.attachCommand(), a.receiptCommand(), a.cancelCommand(),
		a.pauseCommand(), a.resumeCommand(), a.pollNowCommand(), a.updateCommand(), a.handOffCommand(),
		a.inboxCommand(), a.ackCommand(), a.skipCommand(), a.pushCommand(), a.eventsCommand(), a.replayCommand(), a.forgetCommand())
	servers := []*cobra.Command{serve.WorkerCommand(a.connector, a.Stderr)}
	if a.StartEngine != nil {
		servers = append(servers, serve.DevCommand(a.connector, a.Stderr))
		root.AddCommand(a.demoCommand())
	}
	addGroup(root, "Serve:", servers...)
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

// Commands returns the program's commands and their flags, to be read and not run.
func Commands(program Program) *cobra.Command { return newApp(program).rootCommand() }

// report prints err and returns its exit code.
func (a *app) report(command *cobra.Command, err error) int {
	if err == nil {
		return exit.OK
	}
	coded, ok := errors.AsType[*exit.Error](err)
	if !ok {
		a.Progress.Notef("pollkeeper: %v", err)
		a.Progress.Notef(`See "%s --help".`, command.CommandPath())
		return exit.Usage
	}
	if coded.Cause != nil {
		a.Progress.Notef("pollkeeper: %v", err)
	}
	return coded.Code
}
