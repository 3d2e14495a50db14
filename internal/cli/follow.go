package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/decide/plan"
	"github.com/pollkeeper/pollkeeper/spec"
)

// partingTimeout bounds each call that is made on the way out, when Temporal may be gone.
const partingTimeout = 3 * time.Second

var errOverdue = errors.New("past its timeout")

// followed is a run that a command waits for.
type followed struct {
	id string
	// deadline holds until a worker gives the run's own. Zero is none.
	deadline time.Time
	// ending says that the run was told to end, and hurried that the command was too.
	ending, hurried bool
	// consumed says that this command reads the run's inbox.
	consumed bool
}

// following describes a run that has just been started or attached to.
func following(id string, run spec.Spec) followed {
	f := followed{id: id, consumed: readsInbox(run)}
	var limit spec.Duration
	if p, _ := plan.Of(run); p.Group != nil { // the spec is valid
		limit = p.Group.Time
	} else {
		limit = p.Budget.Time
	}
	if limit > 0 {
		f.deadline = time.Now().Add(limit.Std())
	}
	return f
}

// statuses is Follow, but says when the run falls silent, and fails if it is then overdue or was told to end.
// A private engine is never given up on: its worker is this process, and it goes on after a full disk.
func (a *app) statuses(ctx context.Context, s *session, run followed) iter.Seq2[spec.Status, error] {
	return func(yield func(spec.Status, error) bool) {
		watched, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		dog := a.watchdogFor(s, run)
		go func() {
			if dog.expires(watched) {
				stop(errOverdue)
			}
		}()
		silent := time.AfterFunc(silenceLimit, func() {
			if !s.ownsEngine && !dog.overdue() {
				a.progress.Notef("Still waiting for %s: %s.", run.id, s.whySilent(watched, run.id))
			}
		})
		defer silent.Stop()

		for status, err := range s.Follow(watched, run.id) {
			switch {
			case err == nil:
				dog.observe(status)
			case !errors.Is(context.Cause(watched), errOverdue):
			case run.ending:
				err = fmt.Errorf("%s was told to end, but has no receipt yet: %s; it ends once a worker takes it", run.id, s.whySilent(ctx, run.id))
			default:
				err = fmt.Errorf("%s is %w, and %s", run.id, errOverdue, s.whySilent(ctx, run.id))
			}
			if silent.Stop(); !yield(status, err) {
				return
			}
			silent.Reset(silenceLimit)
		}
	}
}

func (a *app) watchdogFor(s *session, run followed) *watchdog {
	dog := &watchdog{deadline: run.deadline, ending: run.ending, tries: 2}
	if run.hurried {
		dog.tries = 1
	}
	dog.ask = func(ctx context.Context) bool {
		status, err := s.Status(ctx, run.id)
		answered := err == nil || len(status.Members) > 0 // a group's members may be slow
		// A watch waits for its reader, so with events pending only the reader's progress counts.
		if answered && (!run.consumed || status.Feed == nil || status.Feed.Pending == 0) {
			a.advance()
		}
		return answered || s.ownsEngine
	}
	return dog
}

// whySilent tells a missing worker from a missing server, with a call that needs no worker.
func (s *session) whySilent(ctx context.Context, id string) string {
	ctx, cancel := context.WithTimeout(ctx, partingTimeout)
	defer cancel()
	if _, err := s.Receipt(ctx, id); err != nil && !errors.Is(err, pollkeeper.ErrRunning) {
		return fmt.Sprintf("%s does not answer (%v)", s.target, err)
	}
	return "no worker answers on task queue " + s.target.taskQueue
}

// follow shows a run's progress until it has a receipt.
func (a *app) follow(ctx context.Context, s *session, run followed) (spec.Receipt, error) {
	defer a.progress.Clear()
	for status, err := range a.statuses(ctx, s, run) {
		if err != nil {
			return spec.Receipt{}, err
		}
		a.progress.Show(status, time.Now())
		if status.Receipt != nil {
			return *status.Receipt, nil
		}
	}
	return s.Result(ctx, run.id)
}

// awaitEnd gives the receipt of a run that was told to end, and shows no progress.
func (a *app) awaitEnd(ctx context.Context, s *session, id string) (spec.Receipt, error) {
	if receipt, err := s.Receipt(ctx, id); !errors.Is(err, pollkeeper.ErrRunning) {
		return receipt, err
	}
	for _, err := range a.statuses(ctx, s, followed{id: id, ending: true}) {
		if err != nil {
			return spec.Receipt{}, err
		}
	}
	return s.Result(ctx, id)
}

// followOrCancel cancels the run when ctx ends, and then still returns its receipt. It also cancels a run
// that it gives up on, which a worker would otherwise take up later with nobody waiting.
func (a *app) followOrCancel(ctx context.Context, s *session, run followed) (spec.Receipt, error) {
	receipt, err := a.follow(ctx, s, run)
	if errors.Is(err, errOverdue) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTimeout)
		defer cancel()
		if failed := s.Cancel(ctx, run.id); failed != nil {
			return receipt, fmt.Errorf(`%w; it could not be cancelled, so run "pollkeeper cancel" later`, err)
		}
		return receipt, fmt.Errorf("%w; it is cancelled", err)
	}
	if err == nil || ctx.Err() == nil {
		return receipt, err
	}
	if cause := context.Cause(ctx); errors.Is(cause, context.Canceled) {
		a.progress.Notef("Cancelling %s. Interrupt again to quit without its receipt.", run.id)
	} else {
		a.progress.Notef("Stopping %s: %v.", run.id, cause)
	}
	ctx, run.ending, run.hurried = context.WithoutCancel(ctx), true, true
	limited, cancel := context.WithTimeout(ctx, stopPatience-time.Second) // in time to say that it failed
	defer cancel()
	if err := s.Cancel(limited, run.id); err != nil {
		return receipt, fmt.Errorf("%s may not be cancelled, as %s did not confirm it: %w", run.id, s.target, err)
	}
	return a.follow(ctx, s, run)
}

// followOrDetach leaves the run alone when ctx ends, or when it gives up on it.
func (a *app) followOrDetach(ctx context.Context, s *session, run followed) (spec.Receipt, error) {
	receipt, err := a.follow(ctx, s, run)
	if errors.Is(err, errOverdue) {
		return receipt, fmt.Errorf("%w; it is not cancelled, as this command did not start it", err)
	}
	if err == nil || ctx.Err() == nil {
		return receipt, err
	}
	err = fmt.Errorf("detached from %s, which is not cancelled", run.id)
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		err = fmt.Errorf("%w; %w", cause, err)
	}
	return receipt, err
}

func (a *app) followAsOwner(ctx context.Context, s *session, run followed, f receiptFlags) error {
	receipt, err := a.followOrCancel(ctx, s, run)
	if err != nil {
		return err
	}
	return a.conclude(receipt, f)
}

func (a *app) followAsGuest(ctx context.Context, s *session, run followed, f receiptFlags) error {
	receipt, err := a.followOrDetach(ctx, s, run)
	if err != nil {
		return err
	}
	return a.conclude(receipt, f)
}
