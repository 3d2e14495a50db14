package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

const (
	exitOK               = 0
	exitTrouble          = 1
	exitUsage            = 2
	exitTargetFailed     = 3
	exitUnhealthy        = 3
	exitBudgetExhausted  = 4
	exitObservationError = 5
	exitHandedOff        = 6
	exitInterrupted      = 130
)

const exitCodeHelp = `Exit codes: 0 satisfied, 3 target_failed, 4 budget_exhausted, 5 observation_error,
6 handed_off, 130 cancelled; 2 a bad flag, spec or config; 1 Pollkeeper's own trouble.`

// exitError ends the program with a code. Its cause is nil when all has been said.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }
func (e *exitError) Unwrap() error { return e.cause }

// usagef is the error for a bad flag, spec or config.
func usagef(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, args...)}
}

// exitFor is nil for a satisfied run. An outcome from a newer worker is never a success.
func exitFor(outcome spec.Outcome) error {
	switch outcome {
	case spec.Satisfied:
		return nil
	case spec.TargetFailed:
		return &exitError{code: exitTargetFailed}
	case spec.BudgetExhausted:
		return &exitError{code: exitBudgetExhausted}
	case spec.ObservationError:
		return &exitError{code: exitObservationError}
	case spec.HandedOff:
		return &exitError{code: exitHandedOff}
	case spec.Cancelled:
		return &exitError{code: exitInterrupted}
	}
	return fmt.Errorf("this version does not know the outcome %q", outcome)
}

// action is a command's body. It gives each error a code, so that those with none are cobra's own.
func action(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := refuseEmptyFlags(command.Flags()); err != nil {
			return err
		}
		return withExitCode(command.Context(), body(command.Context(), args))
	}
}

func withExitCode(ctx context.Context, err error) error {
	_, hasCode := errors.AsType[*exitError](err)
	switch {
	case err == nil, hasCode:
		return err
	case errors.Is(err, pollkeeper.ErrInvalid), errors.Is(err, pollkeeper.ErrConflict):
		return &exitError{exitUsage, err}
	case ctx.Err() != nil:
		return &exitError{exitInterrupted, fmt.Errorf("interrupted: %w", err)}
	}
	return &exitError{exitTrouble, err}
}

// report prints err and returns its exit code.
func (a *app) report(command *cobra.Command, err error) int {
	if err == nil {
		return exitOK
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		a.progress.Notef("pollkeeper: %v", err)
		a.progress.Notef(`See "%s --help".`, command.CommandPath())
		return exitUsage
	}
	if exit.cause != nil {
		a.progress.Notef("pollkeeper: %v", err)
	}
	return exit.code
}
