package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper/internal/document"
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
		Use:   "wait URL",
		Short: "Poll a URL until a job ends or a service is healthy",
		Long: `Poll a URL until a job ends or a service is healthy.

With --until or --state-expr the body decides; both take jq, with . the body. With neither,
this is a health check, which any 2xx other than 202 satisfies. For the fields that have no
flag, save the output of --print-spec, add to it and use "run".

` + foregroundHelp,
		Example: `  pollkeeper wait http://localhost:8080/healthz --timeout 2m
  pollkeeper wait https://api.example.com/exports/7 --until .ready --output .url --json
  pollkeeper wait https://ci.example.com/runs/42 --bearer-env CI_TOKEN \
    --state-expr .status --success passed --failure failed,cancelled`,
		Args:              oneArgument("URL"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: action(func(ctx context.Context, args []string) error {
			wait, err := fields.spec(args[0], start.worker.bearerEnv)
			if err != nil {
				return err
			}
			return a.start(ctx, wait, start)
		}),
	}
	fields.register(command.Flags())
	command.Flags().StringVar(&start.worker.bearerEnv, "bearer-env", "", "send the token in the environment variable `VAR`")
	start.register(command)
	return command
}

// waitFlags hold a wait's fields. Those that need no reading go straight into wait.
type waitFlags struct {
	wait            spec.Wait
	until           string
	headers, labels []string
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
	flags.Var((*countFlag)(&w.Confirmations), "confirmations", "need `N` successes in a row (default 1)")
	flags.StringVar((*string)(&w.Format), "format", "", "read the body as `FORMAT`: json (default) or text")
	flags.Var((*durationFlag)(&w.Budget.Time), "timeout", "give up after `DURATION`: 90s, 2h, 7d (default 1h)")
	flags.Var((*durationFlag)(&w.Poll.Every), "every", "`DURATION` between polls (default 1s, growing to 15s)")
	flags.Var((*countFlag)(&w.Budget.Polls), "max-polls", "give up after `N` polls")
	flags.Var((*countFlag)(&w.Budget.Requests), "max-requests", "give up after `N` requests, retries included")
	flags.StringVar(&w.ID, "id", "", "the run's `ID`; one that is running is attached to")
	flags.StringArrayVar(&f.labels, "label", nil, "label the run with `NAME=VALUE`; repeatable")
	flags.StringVar(&w.Description, "description", "", "`TEXT` for lists and the receipt (default: the URL)")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "send the header `NAME:VALUE`; repeatable; no secrets")
	flags.StringVar(&w.Credential, "credential", "", "use the credential `NAME` from the worker's config")
}

// spec returns the valid wait that the flags describe.
func (f waitFlags) spec(url, bearerEnv string) (wait spec.Wait, err error) {
	wait = f.wait
	wait.URL = url
	switch hasLists := len(wait.Success)+len(wait.Failure)+len(wait.Pending)+len(wait.Blocked) > 0; {
	case f.until != "" && (wait.State != "" || wait.Success != nil):
		return wait, usagef("--until stands for --state-expr with --success true; use one or the other")
	case f.until != "":
		wait.State, wait.Success = f.until, []string{"true"}
	case wait.State == "" && hasLists:
		return wait, usagef("a list of states needs --state-expr, such as --state-expr .status (--state is the state directory)")
	case wait.State != "" && wait.Success == nil:
		return wait, usagef("--state-expr needs --success, the states that satisfy the wait")
	}
	if bearerEnv != "" {
		if wait.Credential != "" {
			return wait, usagef("--bearer-env and --credential both say how to sign in; use one")
		}
		wait.Credential = bearerCredential(bearerEnv)
	}
	if wait.Headers, err = pairs("header", ":", f.headers); err != nil {
		return wait, err
	}
	if wait.Labels, err = pairs("label", "=", f.labels); err != nil {
		return wait, err
	}
	if err := wait.Validate(); err != nil {
		return wait, f.blameFlag(err)
	}
	return wait, nil
}

// blameFlag puts the flag that the user typed in place of the spec's field.
func (f waitFlags) blameFlag(err error) error {
	fault, ok := errors.AsType[*document.Error](err)
	if !ok || fault.Path == "" {
		return usagef("%w", err)
	}
	flag := "--" + fault.Path
	switch header, isHeader := strings.CutPrefix(fault.Path, "headers."); {
	case isHeader:
		flag = "--header " + header
	case fault.Path == "url":
		flag = "URL"
	case fault.Path == "state" && f.until != "":
		flag = "--until"
	case fault.Path == "state":
		flag = "--state-expr"
	case fault.Path == "labels":
		flag = "--label"
	case fault.Path == "poll.every", fault.Path == "poll.max":
		flag = "--every"
	}
	return usagef("%s: %s", flag, fault.Message)
}
