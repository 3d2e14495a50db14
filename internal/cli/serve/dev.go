package serve

import (
	"context"
	"io"
	"math"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
)

// troubleQuery finds the runs that need attention. It asks for Running because a run that has continued as new keeps its last class.
const troubleQuery = `(ExecutionStatus="Running" AND PollkeeperClass IN ("failing","unhealthy","blocked","unknown"))` +
	` OR PollkeeperOutcome IN ("target_failed","budget_exhausted","observation_error","handed_off")`

func troubleLink(uiAddress string) string {
	return "http://" + uiAddress + "/namespaces/default/workflows?query=" + url.QueryEscape(troubleQuery)
}

// DevCommand returns the command that runs an engine, its Web UI and a worker.
func DevCommand(c connect.Connector, stderr io.Writer) *cobra.Command {
	s := newServer(c, stderr)
	port, uiPort, httpPort := input.Count(7233), input.Count(8233), input.Count(0)
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run an engine, a worker and Temporal's Web UI",
		Long: `Run a Temporal engine, a worker and Temporal's Web UI in one process, on loopback only,
until SIGINT or SIGTERM. Without --state, all is forgotten when it stops.`,
		Example: `  pollkeeper dev --state .pollkeeper
  pollkeeper run examples/wait.yaml --detach     # in another terminal
  pollkeeper list`,
		Args: cobra.NoArgs,
		RunE: exit.Action(func(ctx context.Context, _ []string) error {
			if max(port, uiPort, httpPort) > math.MaxUint16 || port == uiPort || httpPort == port || httpPort == uiPort {
				return exit.Usagef("--port, --ui-port and --http-port must be different ports, up to %d", math.MaxUint16)
			}
			config, err := s.loadConfig()
			if err != nil {
				return err
			}
			t, engine := connect.Target{TaskQueue: s.target.TaskQueue, StateDir: s.target.StateDir}, &s.connector.Engine
			engine.Address, engine.UIAddress = "localhost:"+port.String(), "localhost:"+uiPort.String()
			hints := []string{"  Temporal  " + engine.Address, "  Web UI    http://" + engine.UIAddress, "  Trouble   " + troubleLink(engine.UIAddress)}
			if httpPort != 0 {
				engine.HTTPAddress = "localhost:" + httpPort.String()
				hints = append(hints, "  HTTP API  http://"+engine.HTTPAddress)
			} else if config.Nexus {
				engine.HTTPAddress = "localhost:0" // An operation's result returns through the HTTP API.
			}
			return s.serve(ctx, t, config, append(hints, "  Try       pollkeeper wait URL --address "+engine.Address+t.TaskQueueFlag())...)
		}),
	}
	command.Flags().StringVar(&s.target.StateDir, "state", "", "keep the engine's state in `DIR`")
	command.Flags().Var(&port, "port", "`PORT` for clients and workers")
	command.Flags().Var(&uiPort, "ui-port", "`PORT` for the Web UI")
	command.Flags().Var(&httpPort, "http-port", "serve Temporal's HTTP API on `PORT`")
	s.register(command.Flags())
	s.target.RegisterTaskQueue(command.Flags())
	return command
}
