package pollkeeper

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/internal/wire"
	"github.com/pollkeeper/pollkeeper/spec"
)

// Errors to test for with [errors.Is].
var (
	// ErrInvalid is a spec or a change that was refused. The message names the field.
	ErrInvalid = errors.New("not valid")
	// ErrNotFound is an ID that no Pollkeeper workflow has.
	ErrNotFound = errors.New("not found")
	// ErrConflict is an ID that is running with a different spec.
	ErrConflict = errors.New("running with a different spec")
	// ErrRunning is a run that has no receipt yet.
	ErrRunning = errors.New("still running")
	// ErrEnded is a run that can no longer be changed.
	ErrEnded = errors.New("ended")
)

// OutcomeError is an outcome other than satisfied.
type OutcomeError struct {
	Receipt spec.Receipt
}

func (e *OutcomeError) Error() string {
	return fmt.Sprintf("%s (%s): %s", e.Receipt.Outcome, e.Receipt.Reason, e.Receipt.Message)
}

// Unwrap makes a cancelled wait a Temporal cancellation, so a workflow that returns the error ends as cancelled.
func (e *OutcomeError) Unwrap() error {
	if e.Receipt.Outcome == spec.Cancelled {
		return temporal.NewCanceledError()
	}
	return nil
}

// markedError matches a sentinel without adding its words to the message.
type markedError struct {
	mark    error
	message string
}

func (e markedError) Error() string { return e.message }
func (e markedError) Unwrap() error { return e.mark }

func mark(sentinel error, format string, args ...any) error {
	return markedError{sentinel, fmt.Sprintf(format, args...)}
}

// translate turns Temporal's error about a run into ours.
func translate(id string, err error) error {
	if _, ok := errors.AsType[*serviceerror.NotFound](err); ok {
		return mark(ErrNotFound, "no run has the ID %q", id)
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		switch failure.Type() {
		case wire.InvalidError:
			return mark(ErrInvalid, "%s", failure.Message())
		case wire.EndedError:
			return mark(ErrEnded, "%s", failure.Message())
		}
	}
	return err
}

// isTransient reports whether err is of a kind that a later call may not meet.
func isTransient(err error) bool {
	_, unavailable := errors.AsType[*serviceerror.Unavailable](err)
	_, slow := errors.AsType[*serviceerror.DeadlineExceeded](err)
	_, busy := errors.AsType[*serviceerror.ResourceExhausted](err)
	_, taskFailing := errors.AsType[*serviceerror.WorkflowNotReady](err)
	_, noWorkerOrPaused := errors.AsType[*serviceerror.FailedPrecondition](err)
	_, failingOver := errors.AsType[*serviceerror.NamespaceNotActive](err)
	_, moving := errors.AsType[*serviceerror.NamespaceUnavailable](err)
	_, cutOff := errors.AsType[*serviceerror.Canceled](err)
	return unavailable || slow || busy || taskFailing || noWorkerOrPaused || failingOver || moving || cutOff ||
		errors.Is(err, errNoAnswer) || errors.Is(err, context.DeadlineExceeded)
}

func unlessTransient(err error) error {
	if isTransient(err) {
		return nil
	}
	return err
}
