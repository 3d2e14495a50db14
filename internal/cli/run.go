package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
)

const foregroundHelp = `Progress goes to standard error and the receipt to standard output. Ctrl-C cancels the
run and still gives the receipt. With --state DIR, the same command after a crash resumes.

` + exit.Help

const watchHelp = `A watch prints its events on standard output, one JSON object a line, unless it delivers them
elsewhere or wakes a consumer. Progress and its receipt go to standard error. The same command
later goes on where it stopped; --fresh starts over.`

func (a *app) waitCommand() *cobra.Command {
	var (
		fields input.WaitFlags
		start  startFlags
	)
	command := &cobra.Command{
		Use:   "wait URL... [-- COMMAND...]",
		Short: "Poll a URL until a job ends or a service is healthy",
		Long: `Poll a URL until a job ends or a service is healthy.

With --until or --state-expr the body decides; both take jq, with . the body. With neither,
this is a health check, which any 2xx other than 202 satisfies. For the fields that have no
flag, save the output of --print-spec, add to it and use "run".

A URL may also be tcp://HOST:PORT, postgres://HOST:PORT, redis://HOST:PORT, file:///PATH, or
grpc://HOST:PORT[/SERVICE] and its grpcs://. The wait is then satisfied once that is ready.
--check polls a command from the --config file in place of a URL.

--submit first starts the job, and never starts it twice; --poll-url then takes the place of a
URL. --abandon stops the job if the wait is cancelled or runs out of budget.

Several URLs, or --need, make a group. Then --timeout, --id, --label and --description are
the group's, and the other flags hold for each of its waits.

` + thenHelp + "\n\n" + foregroundHelp,
		Example: `  pollkeeper wait http://localhost:8080/healthz --timeout 2m
  pollkeeper wait https://api.example.com/exports/7 --until .ready --output .url --json
  pollkeeper wait https://ci.example.com/runs/42 --bearer-env CI_TOKEN \
    --state-expr .status --success passed --failure failed,cancelled
  pollkeeper wait postgres://db:5432 redis://cache:6379 --timeout 2m -- ./migrate
  pollkeeper wait https://api.example.com/clusters/7 --gone
  pollkeeper wait --submit https://api.example.com/exports --poll-url '$headers.location' \
    --abandon DELETE --until .ready`,
		Args:              beforeDash(orCheck(orSubmit(someArguments("wait needs one URL or more, and none may be empty")))),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	command.RunE = exit.Action(func(ctx context.Context, args []string) error {
		args, start.then = splitAtDash(command, args)
		run, err := fields.Spec(args, start.worker.BearerEnv)
		if err != nil {
			return err
		}
		return a.start(ctx, run, start)
	})
	fields.Register(command)
	start.worker.RegisterBearer(command.Flags())
	start.register(command)
	return command
}

func (a *app) watchCommand() *cobra.Command {
	var (
		fields input.WatchFlags
		start  startFlags
	)
	command := &cobra.Command{
		Use:   "watch URL",
		Short: "Follow a feed and hand on each new or changed item",
		Long: `Follow a feed and hand on each new or changed item.

Each EXPR is jq. Without --items or --format feed, the whole body is one item, sent whenever it
changes. For the fields that have no flag, save the output of --print-spec, add to it and use "run".

--store is for a list of any length, for deletions, and for "events" and "replay". A private engine
has a store in its state directory; the workers of an external Temporal need one in their config.

` + watchHelp + "\n\n" + exit.Help,
		Example: `  pollkeeper watch https://blog.example.com/feed.xml --format feed --start now
  pollkeeper watch https://api.example.com/orders --items .data --updated .updated_at \
    --since-param updated_since --exec ./handle-order.sh
  pollkeeper watch https://api.example.com/items --items .items --once \
    --page-style cursor --page-param cursor --page-next .next_cursor
  pollkeeper watch https://api.example.com/users --items .data --version . \
    --store --changes new,updated,deleted`,
		Args:              orCheck(oneArgument("URL")),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: exit.Action(func(ctx context.Context, args []string) error {
			watch, err := fields.Spec(firstOf(args), start.worker.BearerEnv)
			if err != nil {
				return err
			}
			return a.start(ctx, watch, start)
		}),
	}
	fields.Register(command)
	start.registerForWatches(command.Flags())
	start.worker.RegisterBearer(command.Flags())
	start.register(command)
	return command
}

func (a *app) runCommand() *cobra.Command {
	var start startFlags
	command := &cobra.Command{
		Use:   "run FILE [-- COMMAND...]",
		Short: "Run a spec from a YAML or JSON file",
		Long: `Run a spec from a YAML or JSON file, or from standard input if FILE is "-".
"pollkeeper schema" describes every field.

` + watchHelp + "\n\nFor a wait or group:\n" + thenHelp + "\n\n" + foregroundHelp,
		Example: `  pollkeeper run examples/wait.yaml
  pollkeeper run deploy.yaml --config worker.yaml --state .pollkeeper --receipt receipt.json
  pollkeeper run deploy.yaml --address temporal.example.com:7233 --detach`,
		Args: beforeDash(oneArgument("FILE")),
	}
	command.RunE = exit.Action(func(ctx context.Context, args []string) error {
		args, start.then = splitAtDash(command, args)
		run, err := input.ReadSpec(ctx, a.Stdin, args[0])
		if err != nil {
			return err
		}
		return a.start(ctx, run, start)
	})
	start.registerForWatches(command.Flags())
	start.register(command)
	return command
}
