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
	// ErrInvalid means that a spec or a change was refused. The message names the field.
	ErrInvalid = errors.New("not valid")
	// ErrNotFound means that no Pollkeeper workflow has the ID.
	ErrNotFound = errors.New("not found")
	// ErrConflict means that the ID is taken: it is running with a different spec, belongs to another workflow,
	// or is running when the call needs it to have ended.
	ErrConflict = errors.New("running with a different spec")
	// ErrRunning means that the run has not ended, so it has no receipt yet.
	ErrRunning = errors.New("still running")
	// ErrEnded means that the run has ended, so it can no longer be changed.
	ErrEnded = errors.New("ended")
)

// OutcomeError reports that a run ended with an outcome other than satisfied.
type OutcomeError struct {
	Receipt spec.Receipt
}

func (e *OutcomeError) Error() string {
	return fmt.Sprintf("%s (%s): %s", e.Receipt.Outcome, e.Receipt.Reason, e.Receipt.Message)
}

// Unwrap makes a cancelled run a Temporal cancellation, so a workflow that returns the error ends as cancelled.
func (e *OutcomeError) Unwrap() error {
	if e.Receipt.Outcome == spec.Cancelled {
		return temporal.NewCanceledError()
	}
	return nil
}

// markedError matches a sentinel error under errors.Is, without adding the sentinel's text to the message.
type markedError struct {
	mark    error
	message string
}

func (e markedError) Error() string { return e.message }
func (e markedError) Unwrap() error { return e.mark }

func mark(sentinel error, format string, args ...any) error {
	return markedError{sentinel, fmt.Sprintf(format, args...)}
}

// translate turns an error from Temporal into one of this package's errors, where one applies.
func translate(id string, err error) error {
	if _, ok := errors.AsType[*serviceerror.NotFound](err); ok {
		return mark(ErrNotFound, "no run has the ID %q", id)
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		switch failure.Type() {
		case wire.InvalidError:
			return mark(ErrInvalid, "%s", failure.Message())
		case wire.ConflictError:
			return mark(ErrConflict, "%s", failure.Message())
		case wire.EndedError:
			return mark(ErrEnded, "%s", failure.Message())
		}
	}
	return err
}

// isTransient reports whether the call that returned err may succeed if it is made again.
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
