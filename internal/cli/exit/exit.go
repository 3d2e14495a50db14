// Package exit has the command line's exit codes, and the errors that carry them.
package exit

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

// These are the exit codes. [Help] explains them to the user.
const (
	OK               = 0
	Trouble          = 1
	Usage            = 2
	TargetFailed     = 3
	Unhealthy        = 3
	BudgetExhausted  = 4
	ObservationError = 5
	HandedOff        = 6
	CannotRun        = 126 // the command after "--", as a shell has it
	NoSuchCommand    = 127
	Interrupted      = 130
)

// Help is the paragraph on exit codes that the help of several commands shares.
const Help = `Exit codes: 0 satisfied, 3 target_failed, 4 budget_exhausted, 5 observation_error,
6 handed_off, 130 cancelled; 2 a bad flag, spec or config; 1 Pollkeeper's own trouble.`

// Error ends the program with a code. Cause is nil if the user has already been told why.
type Error struct {
	Code  int
	Cause error
}

func (e *Error) Error() string { return fmt.Sprint(e.Cause) }
func (e *Error) Unwrap() error { return e.Cause }

// With returns an error that ends the program with code, and prints cause unless it is nil.
func With(code int, cause error) error { return &Error{code, cause} }

// Usagef returns the error for a bad flag, spec or config.
func Usagef(format string, args ...any) error { return With(Usage, fmt.Errorf(format, args...)) }

var outcomeCodes = map[spec.Outcome]int{
	spec.TargetFailed:     TargetFailed,
	spec.BudgetExhausted:  BudgetExhausted,
	spec.ObservationError: ObservationError,
	spec.HandedOff:        HandedOff,
	spec.Cancelled:        Interrupted,
}

// ForOutcome returns nil only for a satisfied run. An unknown outcome, as from a newer worker, is never a success.
func ForOutcome(outcome spec.Outcome) error {
	if outcome == spec.Satisfied {
		return nil
	}
	if code, known := outcomeCodes[outcome]; known {
		return With(code, nil)
	}
	return fmt.Errorf("this version does not know the outcome %q", outcome)
}

// Action wraps a command's body so that each of its errors has a code. An error with none is then a mistake in the arguments.
func Action(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		return Classify(command.Context(), body(command.Context(), args))
	}
}

// Classify gives err an exit code, unless it is nil or has one already.
func Classify(ctx context.Context, err error) error {
	_, hasCode := errors.AsType[*Error](err)
	switch {
	case err == nil, hasCode:
		return err
	case errors.Is(err, pollkeeper.ErrInvalid), errors.Is(err, pollkeeper.ErrConflict):
		return With(Usage, err)
	case ctx.Err() != nil:
		return With(Interrupted, fmt.Errorf("interrupted: %w", err))
	}
	return With(Trouble, err)
}
