package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/pollkeeper/pollkeeper/internal/cli/view"
	"github.com/pollkeeper/pollkeeper/spec"
)

// printBatch is the most events that a crash can make print twice.
const printBatch = 100

var errOutputClosed = errors.New("standard output was closed")

// readsInbox reports whether a foreground command takes the run's events itself.
func readsInbox(run spec.Spec) bool {
	watch, ok := run.(spec.Watch)
	return ok && watch.Deliver.Target == spec.Target{} && watch.Wake.Target == spec.Target{}
}

// consume follows a watch while it hands on the events. When ctx ends, or the events have
// nowhere to go, an owner cancels the watch and a guest leaves it running.
func (a *app) consume(ctx context.Context, s *session, run followed, f startFlags, guest bool) error {
	defer surviveBrokenPipe()()
	if isPipe(a.Stdout) {
		a.progress.Plain() // the pipe's reader may write to this terminal at any time
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	reading, stopReading := context.WithCancel(context.WithoutCancel(ctx))
	defer stopReading()

	batch, handle := printBatch, a.printEvents
	if f.exec != "" {
		batch, handle = 1, a.executor(s, f.exec, ctx.Done()).handle
	} else {
		go onHangUp(ctx, a.Stdout, func() { stop(errOutputClosed) })
	}
	consumed := make(chan error, 1)
	go func() {
		err := s.Consume(reading, run.id, batch, func(ctx context.Context, events []spec.Event) error {
			if err := ctx.Err(); err != nil { // they could no longer be acknowledged
				return err
			}
			return handle(ctx, events)
		})
		if consumed <- err; err != nil {
			stop(err)
		}
	}()

	follow := a.followOrCancel
	if guest {
		follow = a.followOrDetach
	}
	receipt, err := follow(ctx, s, run)
	if err != nil {
		stop(err)
		stopReading()
		<-consumed // an event is not left half handed on
		return err
	}
	return a.concludeWatch(receipt, <-consumed, f.receipt)
}

func (a *app) printEvents(_ context.Context, events []spec.Event) error {
	defer a.progress.Suspend()()
	for i := range events {
		if err := view.Events(a.Stdout, events[i:i+1]); errors.Is(err, syscall.EPIPE) {
			return errOutputClosed
		} else if err != nil {
			return err
		}
		a.advance()
	}
	return nil
}

// concludeWatch keeps the receipt off standard output, and never exits 0 with events not handed on.
func (a *app) concludeWatch(receipt spec.Receipt, readErr error, f receiptFlags) error {
	f.aside = true
	if err := a.giveReceipt(receipt, f); err != nil {
		return err
	}
	if readErr == nil {
		return exitFor(receipt.Outcome)
	}
	kept := fmt.Errorf("%w; the next run of %s starts with the events that are pending", readErr, receipt.ID)
	_, gaveUp := errors.AsType[commandFailure](readErr)
	switch exit, failed := errors.AsType[*exitError](exitFor(receipt.Outcome)); {
	case !gaveUp && !errors.Is(readErr, errOutputClosed):
		return &exitError{exitTrouble, kept}
	case failed:
		return &exitError{exit.code, kept}
	case gaveUp:
		return &exitError{exitHandedOff, kept}
	}
	return &exitError{exitInterrupted, kept}
}

// surviveBrokenPipe makes a write to a closed standard output an error, where Go would end the process.
func surviveBrokenPipe() (restore func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGPIPE)
	return func() { signal.Stop(signals) }
}
