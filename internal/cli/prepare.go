package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/decide/plan"
	"github.com/pollkeeper/pollkeeper/internal/decide/probe"
)

func (a *app) planCommand() *cobra.Command {
	var asJSON bool
	var config input.ConfigFlags
	command := &cobra.Command{
		Use:   "plan FILE",
		Short: "Show what a spec will do and spend, and its risks",
		Long: `Show what a spec will do, with every default filled in, what it can spend, and
what in it is risky. FILE may be "-" for standard input. No request is made.

Exit codes: 0 a valid spec, with or without warnings; 2 a bad flag, spec or config.`,
		Example: `  pollkeeper plan examples/watch.yaml
  pollkeeper plan deploy.yaml --json | jq -e '.warnings == []'`,
		Args: oneArgument("FILE"),
		RunE: exit.Action(func(ctx context.Context, args []string) error {
			run, err := input.ReadSpec(ctx, a.Stdin, args[0])
			if err != nil {
				return err
			}
			checkNames, err := config.LoadNames()
			if err != nil {
				return err
			}
			if err := checkNames(run); err != nil {
				return err
			}
			planned, err := plan.Of(run)
			if err != nil {
				return exit.Usagef("%w", err)
			}
			if asJSON {
				return view.JSON(a.Stdout, planned)
			}
			return a.Out.Plan(planned)
		}),
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the plan as JSON")
	config.RegisterNames(command.Flags())
	return command
}

func (a *app) probeCommand() *cobra.Command {
	var f input.ProbeFlags
	command := &cobra.Command{
		Use:   "probe URL|FILE",
		Short: "Make one request, to suggest a spec or try one out",
		Long: `Make one request, with no workflow.

With a URL or --check, print a suggested spec that "run" accepts; its comments mark
the guesses. With a FILE ("-" is standard input), show what that spec's rules make
of the first response; a group takes one request for each member. Nothing is
delivered or remembered, and no job is submitted or abandoned.

With --polls, make whole polls, at most 2 s apart unless the server asks for more.
This shows paging, since and dedup at work, and the events that would go out.

Exit codes: 0 every response was readable; 5 one was not; 2 a bad flag, spec or
config.`,
		Example: `  pollkeeper probe https://api.example.com/orders > orders.yaml
  pollkeeper probe orders.yaml
  pollkeeper probe orders.yaml --polls 2 -v
  pollkeeper probe https://ci.example.com/runs/42 --bearer-env CI_TOKEN`,
		Args: orCheck(oneArgument("URL or FILE")),
		RunE: exit.Action(func(ctx context.Context, args []string) error {
			if len(args) == 0 || strings.Contains(args[0], "://") {
				return a.probeURL(ctx, firstOf(args), f)
			}
			return a.probeFile(ctx, args[0], f)
		}),
	}
	f.Register(command)
	return command
}

func (a *app) probeFile(ctx context.Context, path string, f input.ProbeFlags) error {
	run, err := input.ReadSpec(ctx, a.Stdin, path)
	if errors.Is(err, fs.ErrNotExist) {
		return exit.Usagef("%w (a URL must start with http:// or https://)", err)
	}
	if err != nil {
		return err
	}
	run, config, err := f.ForSpec(run)
	if err != nil {
		return err
	}
	trace, err := f.Trace()
	if err != nil {
		return err
	}
	var encoded json.RawMessage
	if trace == nil {
		encoded, err = activities.Probe(ctx, config, run)
	} else {
		trace.OnPause = func(pause time.Duration, header string) {
			a.Progress.Notef("The server asks for a pause of %s (%s).", pause.Round(100*time.Millisecond), header)
		}
		encoded, err = activities.ProbePolls(ctx, config, run, *trace)
	}
	if err != nil {
		return err
	}
	return a.giveReport(encoded, f.JSON, a.Out.Probe)
}

func (a *app) probeURL(ctx context.Context, url string, f input.ProbeFlags) error {
	endpoint, config, err := f.ForURL(url)
	if err != nil {
		return err
	}
	encoded, err := activities.Suggest(ctx, config, endpoint)
	if err != nil {
		return cmp.Or(ctx.Err(), exit.With(exit.ObservationError, errors.New(view.NoSuggestion(endpoint.Address(), err))))
	}
	return a.giveReport(encoded, f.JSON, func(report probe.Report) error {
		if err := a.Err.Suggestion(report, endpoint, f.Config.BearerEnv); err != nil {
			return err
		}
		_, err := io.WriteString(a.Stdout, report.YAML)
		return err
	})
}

// giveReport prints a report, as JSON or through asText, and returns its exit code.
func (a *app) giveReport(encoded json.RawMessage, asJSON bool, asText func(probe.Report) error) error {
	var report probe.Report
	err := json.Unmarshal(encoded, &report)
	switch {
	case err != nil:
	case asJSON:
		err = view.JSON(a.Stdout, report)
	default:
		err = asText(report)
	}
	if err == nil && !report.Readable {
		return exit.With(exit.ObservationError, nil)
	}
	return err
}
