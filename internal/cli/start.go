package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/foreground"
	"github.com/pollkeeper/pollkeeper/internal/cli/input"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// startFlags are shared by the commands that start a run.
type startFlags struct {
	target    connect.Flags
	receipt   foreground.ReceiptFlags
	worker    input.ConfigFlags
	detach    bool
	printSpec bool
	fresh     bool
	exec      string
	// then is the program after "--", with its arguments.
	then []string
}

func (f *startFlags) register(command *cobra.Command) {
	flags := command.Flags()
	f.receipt.Register(flags)
	flags.BoolVar(&f.printSpec, "print-spec", false, "check the spec, print it as JSON and start nothing")
	flags.BoolVar(&f.detach, "detach", false, "start it on an external Temporal, print its ID and exit")
	f.worker.Register(flags)
	f.target.Register(flags)
}

func (f *startFlags) registerForWatches(flags *pflag.FlagSet) {
	flags.StringVar(&f.exec, "exec", "", "run the shell `COMMAND` for each of a watch's events, with the event on standard input")
	flags.BoolVar(&f.fresh, "fresh", false, "start a watch from nothing, dropping its place, its keys and its events")
}

// checkFor refuses the flags that mean nothing for run.
func (f startFlags) checkFor(run spec.Spec) error {
	switch isWatch := run.Kind() == spec.KindWatch; {
	case f.fresh && !isWatch:
		return exit.Usagef("--fresh is for a watch; a %s has no checkpoint", run.Kind())
	case f.then != nil && isWatch:
		return exit.Usagef("a command after -- is for a wait or group; --exec runs one for each event of a watch")
	case f.then != nil && f.detach:
		return exit.Usagef("with --detach nothing stays to run the command after --")
	case f.then != nil && f.then[0] == "":
		return exit.Usagef("the command after -- is empty")
	case f.exec == "":
	case !isWatch:
		return exit.Usagef("--exec is for a watch; a %s has no events", run.Kind())
	case !foreground.ReadsInbox(run):
		return exit.Usagef("--exec: this watch already says where its events go; use one or the other")
	case f.detach:
		return exit.Usagef("--exec: with --detach nothing stays to run it; deliver to a command sink in the worker's config")
	}
	return nil
}

// start makes every check that it can, starts the run and, without --detach, follows it to its end.
func (a *app) start(ctx context.Context, run spec.Spec, f startFlags) error {
	if err := f.checkFor(run); err != nil {
		return err
	}
	if f.printSpec {
		encoded, err := spec.Encode(run)
		if err != nil {
			return err
		}
		return view.JSON(a.Stdout, encoded)
	}
	t, config, err := f.prepare(run, a.StartEngine != nil)
	if err != nil {
		return err
	}
	s, err := a.connector.Open(ctx, t)
	if err != nil {
		return err
	}
	defer s.Close()
	a.Progress.Notef("Using %s.", t)

	// The run is submitted first. A worker could otherwise end the run that is to be resumed, and a new one would start.
	started, err := a.submit(ctx, s, run, f)
	if err != nil {
		return err
	}
	if config != nil {
		if err := s.HostForegroundWorker(*config); err != nil {
			return err
		}
	}
	s.NoteMissingWorker(ctx)
	if hint := inboxHint(run, started.ID, t); hint != "" {
		a.Progress.Notef("%s", hint)
	}
	if f.detach {
		return a.printID(started, f.receipt.JSON)
	}
	attached := started.Attached && t.External != nil
	err = a.Follow(ctx, s, foreground.Run{ID: started.ID, Spec: run, Attached: attached, Exec: f.exec, LeaveStdout: f.then != nil}, f.receipt)
	if err == nil {
		a.then = f.then
	}
	return err
}

// prepare returns the target, and the config of the worker to host, if there is to be one.
func (f startFlags) prepare(run spec.Spec, hasEngine bool) (connect.Target, *activities.Config, error) {
	t, err := f.target.Choose(hasEngine && !f.detach)
	switch {
	case err != nil:
		return t, nil, err
	case f.detach && t.External == nil:
		return t, nil, exit.Usagef(`--detach: a private engine stops when this command exits; run "pollkeeper dev --state DIR", and detach without --state`)
	case f.detach && f.receipt.File != "":
		return t, nil, exit.Usagef(`--receipt: with --detach there is none yet; get it later with "attach" or "receipt"`)
	case f.detach && f.worker.File != "":
		return t, nil, exit.Usagef(`--config: with --detach this command hosts no worker; give the config to "worker" or "dev"`)
	case t.External != nil && f.worker.BearerEnv != "":
		return t, nil, exit.Usagef("--bearer-env: the workers of an external Temporal cannot read this environment; " +
			"put a credential in their config and name it with --credential")
	}
	if run.Kind() == spec.KindWatch && t.External == nil && t.StateDir == "" {
		if t.StateDir, err = connect.WatchStateDir(wire.IDOf(run)); err != nil {
			return t, nil, err
		}
	}
	if err := f.receipt.Check(); err != nil || t.External != nil && f.worker.File == "" {
		return t, nil, err
	}
	config, err := f.worker.LoadFor(run)
	if watch, ok := run.(spec.Watch); ok && err == nil && watch.Store && t.External != nil && config.Store == (activities.Store{}) {
		err = exit.Usagef("store: this watch needs one, but %s names none; add the store that the task queue's workers share", f.worker.File)
	}
	return t, &config, err
}

func (a *app) submit(ctx context.Context, s *connect.Session, run spec.Spec, f startFlags) (pollkeeper.Started, error) {
	if err := ctx.Err(); err != nil {
		return pollkeeper.Started{}, err
	}
	// A start that a signal cut short might still go through, and nobody would cancel it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connect.CallTimeout)
	defer cancel()
	started, err := s.Start(ctx, run, pollkeeper.StartOptions{IDFromSpec: s.Target.StateDir != "", Fresh: f.fresh, Consumed: foreground.ReadsInbox(run) && !f.detach})
	switch {
	case errors.Is(err, pollkeeper.ErrConflict) && s.OwnsEngine:
		return started, fmt.Errorf(`%w ("cancel" reaches it with --state %s)`, err, s.Target.StateDir)
	case err != nil:
		return started, err
	case !started.Attached:
		a.Progress.Notef("Started %s.", started.ID)
	case s.Target.External == nil:
		a.Progress.Notef("Resumed %s.", started.ID)
	default:
		a.Progress.Notef("Attached to %s, which was already running.", started.ID)
	}
	return started, nil
}

// inboxHint tells the consumer that a watch wakes how to reach a private engine, because "inbox ID" alone asks localhost.
func inboxHint(run spec.Spec, id string, t connect.Target) string {
	watch, ok := run.(spec.Watch)
	if !ok || watch.Wake.Target == (spec.Target{}) || t.StateDir == "" {
		return ""
	}
	return fmt.Sprintf(`Events wait in the inbox. Read them with "pollkeeper inbox %s --ack --state %s".`, id, t.StateDir)
}

func (a *app) printID(started pollkeeper.Started, asJSON bool) error {
	if asJSON {
		return view.JSON(a.Stdout, struct {
			ID       string `json:"id"`
			Attached bool   `json:"attached"`
		}{started.ID, started.Attached})
	}
	_, err := fmt.Fprintln(a.Stdout, text.Line(started.ID))
	return err
}
