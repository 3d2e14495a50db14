package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/spec"
)

const foregroundHelp = `Progress goes to standard error and the receipt to standard output. Ctrl-C cancels the
run and still gives the receipt. With --state DIR, the same command after a crash resumes.

` + exitCodeHelp

func (a *app) waitCommand() *cobra.Command {
	var (
		fields waitFlags
		start  startFlags
	)
	command := &cobra.Command{
		Use:   "wait URL...",
		Short: "Poll a URL until a job ends or a service is healthy",
		Long: `Poll a URL until a job ends or a service is healthy.

With --until or --state-expr the body decides; both take jq, with . the body. With neither,
this is a health check, which any 2xx other than 202 satisfies. For the fields that have no
flag, save the output of --print-spec, add to it and use "run".

Several URLs, or --need, make a group. Then --timeout, --id, --label and --description are
the group's, and the other flags hold for each of its waits.

` + foregroundHelp,
		Example: `  pollkeeper wait http://localhost:8080/healthz --timeout 2m
  pollkeeper wait https://api.example.com/exports/7 --until .ready --output .url --json
  pollkeeper wait https://ci.example.com/runs/42 --bearer-env CI_TOKEN \
    --state-expr .status --success passed --failure failed,cancelled
  pollkeeper wait http://db:8080/healthz http://cache:8080/healthz --timeout 2m`,
		Args:              someURLs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, args []string) error {
			run, err := fields.waitOrGroup(args, start.worker.bearerEnv)
			if err != nil {
				return err
			}
			return a.start(ctx, run, start)
		}),
	}
	addPresetFlag(command, &fields.shared.endpoint.Preset, spec.KindWait)
	fields.register(command.Flags())
	needs := cobra.FixedCompletions([]string{string(spec.NeedAll), string(spec.NeedAny)}, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc("need", needs) // fails only for a flag that is missing
	start.worker.registerBearer(command.Flags())
	start.register(command)
	return command
}

func someURLs(_ *cobra.Command, args []string) error {
	if len(args) == 0 || slices.Contains(args, "") {
		return errors.New("wait needs one URL or more, and none may be empty")
	}
	return nil
}

// waitFlags hold a wait's fields. Those that need no reading go straight into wait.
type waitFlags struct {
	shared endpointFlags
	wait   spec.Wait
	until  string
	need   spec.Need
}

func (f *waitFlags) register(flags *pflag.FlagSet) {
	w := &f.wait
	flags.StringVar(&f.until, "until", "", "succeed once the jq `EXPR` is true")
	flags.StringVar(&w.State, "state-expr", "", "jq `EXPR` for the job's state; needs --success")
	flags.StringSliceVar(&w.Success, "success", nil, "`STATES` that satisfy the wait, with commas between")
	flags.StringSliceVar(&w.Failure, "failure", nil, "`STATES` in which the job has failed")
	flags.StringSliceVar(&w.Pending, "pending", nil, "`STATES` of a job that goes on (default: any other)")
	flags.StringSliceVar(&w.Blocked, "blocked", nil, "`STATES` that are pending on a person")
	flags.StringVar(&w.Progress, "progress", "", "jq `EXPR` for the job's progress")
	flags.StringVar(&w.Output, "output", "", "jq `EXPR` for what the receipt carries")
	flags.StringVar(&w.Result, "result", "", "after success, GET the URL that the jq `EXPR` gives; that body is the output")
	flags.StringVar(&w.Items, "items", "", "jq `EXPR` for a page's array; a poll follows Link headers, and . is the joined list")
	flags.StringVar((*string)(&f.need), "need", "", "`HOW` many of several URLs must be satisfied: all (default) or any")
	flags.Var((*countFlag)(&w.Confirmations), "confirmations", "need `N` successes in a row (default 1)")
	f.shared.register(flags, endpointHelp{formats: "json (default) or text", timeout: "1h", every: "1s, growing to 15s"})
}

func (f waitFlags) waitOrGroup(urls []string, bearerEnv string) (spec.Spec, error) {
	if len(urls) == 1 && f.need == "" {
		return f.spec(urls[0], bearerEnv)
	}
	return f.group(urls, bearerEnv)
}

// spec returns the valid wait that the flags describe.
func (f waitFlags) spec(url, bearerEnv string) (wait spec.Wait, err error) {
	wait = f.wait
	if wait.Meta, wait.Endpoint, err = f.shared.read(url, bearerEnv); err != nil {
		return wait, err
	}
	stateFlag := "--state-expr"
	switch hasLists := len(wait.Success)+len(wait.Failure)+len(wait.Pending)+len(wait.Blocked) > 0; {
	case f.until != "" && (wait.State != "" || wait.Success != nil):
		return wait, usagef("--until stands for --state-expr with --success true; use one or the other")
	case f.until != "" && wait.Preset != "":
		return wait, usagef("--until and --preset both say when the wait ends; use one")
	case f.until != "":
		wait.State, wait.Success, stateFlag = f.until, []string{"true"}, "--until"
	case wait.Preset != "": // which has the state and its lists
	case wait.State == "" && wait.Items != "":
		return wait, usagef("--items needs --until or --state-expr, to read the joined list")
	case wait.State == "" && hasLists:
		return wait, usagef("a list of states needs --state-expr, such as --state-expr .status (--state is the state directory)")
	case wait.State != "" && wait.Success == nil:
		return wait, usagef("--state-expr needs --success, the states that satisfy the wait")
	}
	return wait, blameFlag(wait.Validate(), map[string]string{"state": stateFlag})
}
