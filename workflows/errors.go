package workflows

import (
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"

	"github.com/pollkeeper/pollkeeper/internal/format/text"
	"github.com/pollkeeper/pollkeeper/internal/wire"
)

func invalid(err error) error {
	return temporal.NewNonRetryableApplicationError(err.Error(), wire.InvalidError, nil)
}

func invalidf(format string, args ...any) error { return invalid(fmt.Errorf(format, args...)) }

func isInvalid(err error) bool {
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && failure.Type() == wire.InvalidError
}

func ended(why string) error {
	return temporal.NewNonRetryableApplicationError(why, wire.EndedError, nil)
}

func busy(why string) error {
	return temporal.NewApplicationError(why+"; try again", wire.BusyError)
}

// causeOf returns an activity's or child's error without Temporal's wrapping.
func causeOf(err error) string {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && !temporal.IsTimeoutError(err) {
		return text.Clip(failure.Message(), 500)
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return text.Clip(err.Error(), 500)
}
