package foreground

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/pollkeeper/pollkeeper/internal/cli/connect"
	"github.com/pollkeeper/pollkeeper/internal/cli/exit"
	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

// PrintBatch is how many events are acknowledged at once, and so the most that a crash can cause to be printed twice.
const PrintBatch = 100

var errOutputClosed = errors.New("standard output was closed")

// ReadsInbox reports whether a foreground command takes the run's events itself.
func ReadsInbox(run spec.Spec) bool {
	watch, ok := run.(spec.Watch)
	return ok && watch.Deliver.Target == spec.Target{} && watch.Wake.Target == spec.Target{}
}

// consume follows a watch while it prints its events or gives them to --exec. It stops as on Ctrl-C if they have nowhere to
// go.
func (c *Console) consume(ctx context.Context, s *connect.Session, run Run, f ReceiptFlags) error {
	// While SIGPIPE is caught, a write to a closed standard output fails instead of ending the process.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	defer signal.Stop(brokenPipe)
	if isPipe(c.Out.Out) {
		c.Progress.SetScreen(view.Screen{Out: c.Err.Out}) // The pipe's reader may write over a live line at any time.
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	reading, stopReading := context.WithCancel(context.WithoutCancel(ctx))
	defer stopReading()

	batch, handle := PrintBatch, c.PrintEvents
	if run.Exec != "" {
		batch, handle = 1, c.executor(s, run.Exec, ctx.Done()).handle
	} else {
		go onHangUp(ctx, c.Out.Out, func() { stop(errOutputClosed) })
	}
	consumed := make(chan error, 1)
	go func() {
		err := s.Consume(reading, run.ID, batch, func(ctx context.Context, events []spec.Event) error {
			if err := ctx.Err(); err != nil { // These events could no longer be acknowledged.
				return err
			}
			return handle(ctx, events)
		})
		if consumed <- err; err != nil {
			stop(err)
		}
	}()

	receipt, err := c.awaitOrLeave(ctx, s, run)
	if err != nil {
		stop(err)
		stopReading()
		<-consumed // Let the event that is being handled finish.
		return err
	}
	return c.concludeWatch(receipt, <-consumed, f)
}

// PrintEvents writes one event a line to standard output.
func (c *Console) PrintEvents(_ context.Context, events []spec.Event) error {
	defer c.Progress.Suspend()()
	for _, event := range events {
		if err := view.Event(c.Out.Out, event); errors.Is(err, syscall.EPIPE) {
			return errOutputClosed
		} else if err != nil {
			return err
		}
		c.advance()
	}
	return nil
}

// concludeWatch keeps the receipt off standard output, and never exits 0 while events are left unhandled.
func (c *Console) concludeWatch(receipt spec.Receipt, readErr error, f ReceiptFlags) error {
	f.toStderr = true
	if err := c.GiveReceipt(receipt, f); err != nil {
		return err
	}
	if readErr == nil {
		return exit.ForOutcome(receipt.Outcome)
	}
	kept := fmt.Errorf("%w; the next run of %s starts with the events that are pending", readErr, receipt.ID)
	_, gaveUp := errors.AsType[commandFailure](readErr)
	switch coded, failed := errors.AsType[*exit.Error](exit.ForOutcome(receipt.Outcome)); {
	case !gaveUp && !errors.Is(readErr, errOutputClosed):
		return exit.With(exit.Trouble, kept)
	case failed:
		return exit.With(coded.Code, kept)
	case gaveUp:
		return exit.With(exit.HandedOff, kept)
	}
	return exit.With(exit.Interrupted, kept)
}

func isPipe(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}
