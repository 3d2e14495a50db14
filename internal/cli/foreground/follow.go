package foreground

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/spec"
)

// exitCallTimeout bounds each call that is made while the command exits, when Temporal may be gone.
const exitCallTimeout = 3 * time.Second

// Run is a run that a command waits for.
type Run struct {
	ID string
	// Spec is nil if the command knows only the ID. A watch's events are then left where they are.
	Spec spec.Spec
	// Attached is set if the run belongs to someone else, so that Ctrl-C must not cancel it.
	Attached bool
	// Exec is the shell command that takes each event. If it is empty, events are printed.
	Exec string
	// LeaveStdout is set if standard output is for a command that comes after the run.
	LeaveStdout bool
	// ending is set once the run was told to end, and interrupted if this command was told to stop too.
	ending, interrupted bool
}

// Follow sees a run to its end, gives its receipt and returns the exit code of its outcome.
func (c *Console) Follow(ctx context.Context, s *connect.Session, run Run, f ReceiptFlags) error {
	if ReadsInbox(run.Spec) {
		return c.consume(ctx, s, run, f)
	}
	receipt, err := c.awaitOrLeave(ctx, s, run)
	if err != nil {
		return err
	}
	_, isWatch := run.Spec.(spec.Watch)
	f.toStderr = (isWatch || run.LeaveStdout) && !f.JSON
	return c.Conclude(receipt, f)
}

// Await shows a run's progress until it has a receipt.
func (c *Console) Await(ctx context.Context, s *connect.Session, run Run) (spec.Receipt, error) {
	defer c.Progress.Clear()
	for status, err := range c.Statuses(ctx, s, run) {
		if err != nil {
			return spec.Receipt{}, err
		}
		c.Progress.Show(status, time.Now())
		if status.Receipt != nil {
			return *status.Receipt, nil
		}
	}
	return s.Result(ctx, run.ID)
}

// AwaitEnd returns the receipt of a run that was told to end, and shows no progress.
func (c *Console) AwaitEnd(ctx context.Context, s *connect.Session, id string) (spec.Receipt, error) {
	if receipt, err := s.Receipt(ctx, id); !errors.Is(err, pollkeeper.ErrRunning) {
		return receipt, err
	}
	for _, err := range c.Statuses(ctx, s, Run{ID: id, ending: true}) {
		if err != nil {
			return spec.Receipt{}, err
		}
	}
	return s.Result(ctx, id)
}

func (c *Console) awaitOrLeave(ctx context.Context, s *connect.Session, run Run) (spec.Receipt, error) {
	if run.Attached {
		return c.awaitOrDetach(ctx, s, run)
	}
	return c.awaitOrCancel(ctx, s, run)
}

// awaitOrCancel cancels the run when ctx ends, and then still returns its receipt. It also cancels a run that it gives up on,
// which a worker would otherwise take up later with nobody waiting.
func (c *Console) awaitOrCancel(ctx context.Context, s *connect.Session, run Run) (spec.Receipt, error) {
	receipt, err := c.Await(ctx, s, run)
	if errors.Is(err, errOverdue) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), exitCallTimeout)
		defer cancel()
		if failed := s.Cancel(ctx, run.ID); failed != nil {
			return receipt, fmt.Errorf(`%w; it could not be cancelled, so run "pollkeeper cancel" later`, err)
		}
		return receipt, fmt.Errorf("%w; it is cancelled", err)
	}
	if err == nil || ctx.Err() == nil {
		return receipt, err
	}
	if cause := context.Cause(ctx); errors.Is(cause, context.Canceled) {
		c.Progress.Notef("Cancelling %s. %s", run.ID, cancelAdvice(run.Spec))
	} else {
		c.Progress.Notef("Stopping %s: %v.", run.ID, cause)
	}
	ctx, run.ending, run.interrupted = context.WithoutCancel(ctx), true, true
	limited, cancel := context.WithTimeout(ctx, stopTimeout-time.Second) // This leaves time to report a failure.
	defer cancel()
	if err := s.Cancel(limited, run.ID); err != nil {
		return receipt, fmt.Errorf("%s may not be cancelled, as %s did not confirm it: %w", run.ID, s.Target, err)
	}
	return c.Await(ctx, s, run)
}

// cancelAdvice says why a cancel may take a while, and what a second interrupt would cost.
func cancelAdvice(run spec.Spec) string {
	var waits []spec.Wait
	switch run := run.(type) {
	case spec.Wait:
		waits = append(waits, run)
	case spec.Group:
		waits = slices.Collect(maps.Values(run.Waits))
	}
	switch {
	case slices.ContainsFunc(waits, func(w spec.Wait) bool { return w.Abandon != nil }):
		return "Any job that it has is abandoned first. Interrupt again to quit, which may leave a job running."
	case slices.ContainsFunc(waits, func(w spec.Wait) bool { return w.Submit != nil }):
		return "A job that it has submitted goes on. Interrupt again to quit without the receipt that names it."
	}
	return "Interrupt again to quit without its receipt."
}

// awaitOrDetach leaves the run going when ctx ends, and also when it gives up on the run.
func (c *Console) awaitOrDetach(ctx context.Context, s *connect.Session, run Run) (spec.Receipt, error) {
	receipt, err := c.Await(ctx, s, run)
	if errors.Is(err, errOverdue) {
		return receipt, fmt.Errorf("%w; it is not cancelled, as this command did not start it", err)
	}
	if err == nil || ctx.Err() == nil {
		return receipt, err
	}
	err = fmt.Errorf("detached from %s, which is not cancelled", run.ID)
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		err = fmt.Errorf("%w; %w", cause, err)
	}
	return receipt, err
}
