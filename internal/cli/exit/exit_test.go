package exit

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestExitCodes(t *testing.T) {
	codeOf := func(err error) int {
		coded, failed := errors.AsType[*Error](Classify(t.Context(), err))
		if !failed {
			return OK
		}
		return coded.Code
	}
	for outcome, want := range map[spec.Outcome]int{
		spec.Satisfied: 0, spec.TargetFailed: 3, spec.BudgetExhausted: 4, spec.ObservationError: 5,
		spec.HandedOff: 6, spec.Cancelled: 130, "": 1, "newer": 1,
	} {
		assert.Equal(t, want, codeOf(ForOutcome(outcome)), outcome)
	}
	for err, want := range map[error]int{pollkeeper.ErrInvalid: 2, pollkeeper.ErrConflict: 2, pollkeeper.ErrNotFound: 1, pollkeeper.ErrRunning: 1} {
		assert.Equal(t, want, codeOf(fmt.Errorf("w: %w", err)), err)
	}
}
