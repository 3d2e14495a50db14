package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/activities"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// startFlags are shared by the commands that start a run.
type startFlags struct {
	target    targetFlags
	receipt   receiptFlags
	worker    configFlags
	detach    bool
	printSpec bool
	fresh     bool
	exec      string
}

func (f *startFlags) register(command *cobra.Command) {
	flags := command.Flags()
	f.receipt.register(flags)
	flags.BoolVar(&f.printSpec, "print-spec", false, "check the spec, print it as JSON and start nothing")
	flags.BoolVar(&f.detach, "detach", false, "start it on an external Temporal, print its ID and exit")
	f.worker.register(flags)
	f.target.register(flags)
}

func (f *startFlags) registerForWatches(flags *pflag.FlagSet) {
	flags.StringVar(&f.exec, "exec", "", "run the shell `COMMAND` for each of a watch's events, with the event on standard input")
	flags.BoolVar(&f.fresh, "fresh", false, "start a watch from nothing, dropping its checkpoint and pending events")
}

// checkFor refuses the flags that mean nothing for run.
func (f startFlags) checkFor(run spec.Spec) error {
	switch isWatch := run.Kind() == spec.KindWatch; {
	case f.fresh && !isWatch:
		return usagef("--fresh is for a watch; a %s has no checkpoint", run.Kind())
	case f.exec == "":
	case !isWatch:
		return usagef("--exec is for a watch; a %s has no events", run.Kind())
	case !readsInbox(run):
		return usagef("--exec: this watch already says where its events go; use one or the other")
	case f.detach:
		return usagef("--exec: with --detach nothing stays to run it; deliver to a command sink in the worker's config")
	}
	return nil
}

// start checks all that it can, starts the run and, unless detached, sees it to its end.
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
	s, err := a.open(ctx, t)
	if err != nil {
		return err
	}
	defer s.close()
	a.progress.Notef("Using %s.", t)

	// The worker comes second: it could end a run that is being resumed, which would then start anew.
	started, err := a.submit(ctx, s, run, f)
	if err != nil {
		return err
	}
	if config != nil {
		if err := s.hostForegroundWorker(*config); err != nil {
			return err
		}
	}
	a.noteMissingWorker(ctx, s)
	if hint := inboxHint(run, started.ID, t); hint != "" {
		a.progress.Notef("%s", hint)
	}
	if f.detach {
		return a.printID(started, f.receipt.json)
	}
	guest, awaited := started.Attached && t.external != nil, following(started.ID, run)
	if readsInbox(run) {
		return a.consume(ctx, s, awaited, f, guest)
	}
	f.receipt.aside = run.Kind() == spec.KindWatch && !f.receipt.json
	if guest {
		return a.followAsGuest(ctx, s, awaited, f.receipt)
	}
	return a.followAsOwner(ctx, s, awaited, f.receipt)
}

// prepare returns the target, and the config of the worker to host, if there is to be one.
func (f startFlags) prepare(run spec.Spec, hasEngine bool) (target, *activities.Config, error) {
	t, err := f.target.choose(hasEngine && !f.detach)
	switch {
	case err != nil:
		return t, nil, err
	case f.detach && t.external == nil:
		return t, nil, usagef(`--detach: a private engine stops when this command exits; run "pollkeeper dev --state DIR", and detach without --state`)
	case f.detach && f.receipt.file != "":
		return t, nil, usagef(`--receipt: with --detach there is none yet; get it later with "attach" or "receipt"`)
	case f.detach && f.worker.file != "":
		return t, nil, usagef(`--config: with --detach this command hosts no worker; give the config to "worker" or "dev"`)
	case t.external != nil && f.worker.bearerEnv != "":
		return t, nil, usagef("--bearer-env: the workers of an external Temporal cannot read this environment; " +
			"put a credential in their config and name it with --credential")
	}
	if run.Kind() == spec.KindWatch && t.external == nil && t.stateDir == "" {
		if t.stateDir, err = watchHome(wire.IDOf(run)); err != nil {
			return t, nil, err
		}
	}
	if err := f.receipt.check(); err != nil || t.external != nil && f.worker.file == "" {
		return t, nil, err
	}
	config, err := f.worker.loadFor(run)
	return t, &config, err
}

func (a *app) submit(ctx context.Context, s *session, run spec.Spec, f startFlags) (pollkeeper.Started, error) {
	if err := ctx.Err(); err != nil {
		return pollkeeper.Started{}, err
	}
	// A start that a signal cut short might still go through, and nobody would cancel it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	started, err := s.Start(ctx, run, pollkeeper.StartOptions{IDFromSpec: s.target.stateDir != "", Fresh: f.fresh, Consumed: readsInbox(run) && !f.detach})
	switch {
	case errors.Is(err, pollkeeper.ErrConflict) && s.ownsEngine:
		return started, fmt.Errorf(`%w ("cancel" reaches it with --state %s)`, err, s.target.stateDir)
	case err != nil:
		return started, err
	case !started.Attached:
		a.progress.Notef("Started %s.", started.ID)
	case s.target.external == nil:
		a.progress.Notef("Resumed %s.", started.ID)
	default:
		a.progress.Notef("Attached to %s, which was already running.", started.ID)
	}
	return started, nil
}

// inboxHint tells a woken consumer how to reach a private engine, as "inbox ID" alone looks at localhost.
func inboxHint(run spec.Spec, id string, t target) string {
	watch, ok := run.(spec.Watch)
	if !ok || watch.Wake.Target == (spec.Target{}) || t.stateDir == "" {
		return ""
	}
	return fmt.Sprintf(`Events wait in the inbox. Read them with "pollkeeper inbox %s --ack --state %s".`, id, t.stateDir)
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
